"""Run the server, with the crawl and the indexer in processes beside it."""
