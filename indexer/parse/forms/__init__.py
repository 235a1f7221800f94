"""Take the text and the headers out of each form of copy."""
