"""The `wordkiln demo` command and its sample text."""
