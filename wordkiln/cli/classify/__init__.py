"""The commands for classifiers, and their output."""
