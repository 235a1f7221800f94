"""What became of a symbol, a path or a pull request, worked out from the index when asked."""
