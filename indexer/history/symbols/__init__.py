"""The history of a name that has a definition, read from the mirror's code.

1. `meanings` decides which whole name was asked about.
2. `fate` follows it to a revision. `departures` finds the commit that ended it, `doubts` whether it
   may exist all the same, and `proposals` what took its place, with the votes of its `callers`.
3. `story` tells the result, with its `timeline` and `cautions`. `undefined` speaks for a name
   that has no fate, `comebacks` for one that is back only in part, and `keywords` for a parameter.

`commits` reads the search index for all of these. `changed` lists what one commit did to symbols.
"""
