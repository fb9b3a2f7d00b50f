"""Training, calibrating and evaluating a classifier."""
