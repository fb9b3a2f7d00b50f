"""For each module of `specs.algorithms`, one of the same name with `build(job, context)`."""
