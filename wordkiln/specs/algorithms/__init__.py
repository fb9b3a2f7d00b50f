"""One module for each algorithm, with its parameters and its job. `specs.registry` finds them."""
