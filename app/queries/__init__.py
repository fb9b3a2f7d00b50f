"""The routes that read versions. Each module has its requests, its replies and its routes."""
