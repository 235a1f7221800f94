"""The history of a name as text, read from diffs: a keyword, a string, or any name with no mirror.

1. `spelling` finds the lines that have the name, and `trail` the commits that changed them.
2. `endings` finds the commit that ended it. Removed and added lines are put together by `pairing`,
   and the pairs give `votes` for a successor. `holders` weighs what cut diffs may hide.
3. `story` tells the result, with its `milestones`.
"""
