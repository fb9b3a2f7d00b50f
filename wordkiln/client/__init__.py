"""The Python client of a Wordkiln server."""

from wordkiln.client.client import Client
from wordkiln.client.jobs import Job, JobCancelled, JobFailed, Progress
from wordkiln.client.remote_model import RemoteModel

__all__ = ["Client", "Job", "JobCancelled", "JobFailed", "Progress", "RemoteModel"]
