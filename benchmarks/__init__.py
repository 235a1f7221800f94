"""Measure Patchtrail beside its peers and at scale. docs/performance.md has the commands."""
