"""The neural language model's data, weights and measurement."""
