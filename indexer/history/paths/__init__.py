"""The history of a file or directory.

`locating` finds the path that was meant. `life` follows it under one path, and `story` across its
moves. `heirs` says where a file went that git saw deleted. With no mirror, `modules` reads a dotted
Python module as its path.
"""
