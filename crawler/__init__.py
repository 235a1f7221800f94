"""Get every raw mail from a Pony Mail archive into the store, politely."""
