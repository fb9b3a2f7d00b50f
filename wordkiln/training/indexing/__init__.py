"""Building an index: its documents, their postings, their filters and their vectors."""
