"""What was fetched, byte for byte. Everything else can be rebuilt from it."""
