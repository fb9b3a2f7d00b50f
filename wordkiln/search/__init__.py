"""Search: documents, postings, filters and ranking."""
