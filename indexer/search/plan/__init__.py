"""Step 2: turn each term into the rows that match it, or that may."""
