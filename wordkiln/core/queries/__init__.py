"""The base of every request, and the fields and limits that requests share."""
