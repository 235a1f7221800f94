"""Two ways into the archive: its mbox exports, and its lossy plain pages."""
