"""One job on a Ray cluster. Ray is an extra, so only a job that asks for it imports it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from wordkiln.errors import InvalidInput
from wordkiln.specs.job import Job
from wordkiln.training.context import JobContext

if TYPE_CHECKING:
    from trainer.cluster.engine import Cluster


@contextmanager
def cluster_for(job: Job, context: JobContext) -> Iterator[tuple["Cluster | None", JobContext]]:
    """The cluster, unless the engine is local, and the context to use while it is joined."""
    if job.engine == "local":
        yield None, context
        return
    if find_spec("ray") is None:
        raise InvalidInput(
            "engine is ray, but the trainer lacks Ray. Install wordkiln[ray], or use the local "
            "engine.",
            param="engine",
        )
    from trainer.cluster.connection import connected
    from trainer.cluster.engine import Cluster

    with connected(context.ray_address):
        cluster = Cluster(job.actors, context.monitor)
        yield cluster, replace(context, monitor=cluster.monitor)
