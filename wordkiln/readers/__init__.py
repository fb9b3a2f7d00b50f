"""Reading users' files as documents."""
