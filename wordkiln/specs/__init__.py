"""The validated job description: the one definition of every parameter."""
