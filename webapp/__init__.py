"""The pages, the JSON API, the feeds and the offline site."""
