"""How the public API differs between two revisions.

`compare` finds the differences, with `signatures` for those of calls. `releases` reads a range
and keeps the results for releases. `views` has the JSON, and the order in which people read it.
"""
