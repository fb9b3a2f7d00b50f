"""The commands that queue, follow and list jobs."""
