"""Derive results from stored copies, keep them in the catalog and index them in Whoosh."""
