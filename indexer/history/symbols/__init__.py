"""The history of a name that has a definition, read from the mirror's code.

`meanings` decides what was asked, `fate` follows it to a revision with the help of `successors`,
and `story` tells the result, with the commits that `indexer.code.lineage` lists.
"""
