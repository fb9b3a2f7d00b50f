"""Turning text into a version. It needs no database, no settings and no server."""
