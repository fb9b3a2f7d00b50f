"""Looking after what is stored: verifying, pruning and copying it."""
