"""The offline site: a folder that searches and shows diffs from `file://`.

Each result and each of its rows has a *slot*. Slots are consecutive in the order of results,
with a result's own slot before those of its rows.
"""
