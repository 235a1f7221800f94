"""Read a query, find its rows, and present them. Every interface searches through here."""
