"""Models in memory, and the queries that they answer."""
