"""One reader for each kind of mail that a commits list carries. `parse/copy.py` lists them."""
