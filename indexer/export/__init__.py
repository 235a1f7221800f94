"""Take results or stored copies out, as streams of bytes."""
