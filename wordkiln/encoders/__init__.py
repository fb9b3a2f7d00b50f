"""Models that are made for the vectors of whole texts."""
