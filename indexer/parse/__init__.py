"""Read a stored copy into plain records. Nothing here touches a database or a framework."""
