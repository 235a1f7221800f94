"""The history of a name that has a definition, read from the mirror's code.

1. `meanings` decides which whole name was asked about.
2. `fate` follows it to a revision. `departures` finds the commit that ended it, `doubts` whether it
   may exist all the same, and `proposals` what took its place. That draws on the votes of its
   `callers`, `guesses` from likeness, the commit's `patterns` of renaming and the old code's
   `forwarding`, and `readings` turns what they write into whole names.
3. `story` tells the result, with its `timeline` and `cautions`. `undefined` speaks for a name
   that has no fate, `comebacks` for one that is back only in part, and `keywords` for a parameter.

`commits` reads the search index for all of these. `changed` lists what one commit did to symbols.
"""
