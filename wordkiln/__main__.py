"""`python -m wordkiln`: the same as the `wordkiln` command."""

from wordkiln.cli import main

main()
