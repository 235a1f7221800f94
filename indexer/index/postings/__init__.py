"""The Whoosh index and its bitmap codec. No other package imports Whoosh."""
