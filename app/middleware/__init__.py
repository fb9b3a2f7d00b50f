"""What every request passes through: plain ASGI, since it is on the path of the fastest ones."""
