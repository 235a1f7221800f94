"""One reader for each kind of mail that a commits list carries. `parse/readers.py` lists them."""
