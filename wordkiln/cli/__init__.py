"""The `wordkiln` command. Commands import what they need when they run, so `--help` is quick."""

from wordkiln.cli.program import main

__all__ = ["main"]
