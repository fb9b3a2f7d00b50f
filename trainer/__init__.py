"""The background process that turns queued jobs into published versions."""
