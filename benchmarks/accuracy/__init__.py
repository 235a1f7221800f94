"""How often `patchtrail history` is right, by judges that share no code with it."""
