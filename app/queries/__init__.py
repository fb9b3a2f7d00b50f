"""The routes that read versions."""
