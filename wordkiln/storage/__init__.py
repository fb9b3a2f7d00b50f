"""Versions on disk: manifests, array files, archives and the store."""
