"""Reading evaluation files, scoring sentence pairs, and gating an alias on the scores."""
