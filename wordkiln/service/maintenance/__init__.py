"""Checking, pruning and copying a service's data."""
