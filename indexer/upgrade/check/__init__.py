"""What in a user's code breaks at a revision of the project that it builds on.

`sources` finds and reads the files. `python` and `cpp` each find the uses of the project in their
language and ask the `judge` about them. `run` gathers the report, and `patches` writes the edits.
"""
