"""Step 1: read a query's text into a tree of terms."""
