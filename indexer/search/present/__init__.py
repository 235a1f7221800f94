"""Step 4: turn results into views, with excerpts."""
