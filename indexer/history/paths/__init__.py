"""The history of a file or directory.

`life` follows it under one path, and `story` across its moves. With no mirror, `modules` reads a
dotted Python module as its path.
"""
