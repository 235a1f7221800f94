"""The command line, and running the crawl, the indexer and the server together."""
