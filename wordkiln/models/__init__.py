"""One class for each kind of version. `kinds` finds them."""
