"""What counts as a name, a word or a path segment. Indexing and searching share these rules."""
