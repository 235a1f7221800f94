"""Turn a file's diff into HTML. Nothing here needs Flask or a request."""
