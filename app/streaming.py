from app.large_bodies.responses import ChunkedResponse, json_reply
from app.large_bodies.responses import stream_chunks as in_turns

__all__ = ["ChunkedResponse", "in_turns", "json_reply"]
