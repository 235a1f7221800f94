"""Turn files and git clones into copies for the store."""
