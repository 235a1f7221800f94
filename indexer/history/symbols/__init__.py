"""The history of a name that has a definition, read from the mirror's code.

`meanings` decides what was asked. `fate` follows it to a revision: `departures` finds the commit
that ended a name, and `proposals` what took its place. `story` tells the result.
"""
