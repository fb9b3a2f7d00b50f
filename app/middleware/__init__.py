"""The middleware. It is plain ASGI, since even the fastest requests pass through it."""
