"""Writing segments, for a build, a write and a merge alike."""
