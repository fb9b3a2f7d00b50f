"""The HTTP service: admin routes, queries and the console."""
