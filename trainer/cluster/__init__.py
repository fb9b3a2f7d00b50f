"""One job on a Ray cluster. Ray is an extra, so only a job that asks for it imports it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import Job, WithActors, WithEngine
from wordkiln.errors import InvalidInput


@contextmanager
def on_engine(job: Job, context: JobContext, ray_address: str | None) -> Iterator[JobContext]:
    """Return the context to run the job in: with the cluster joined, unless the engine is local."""
    if not isinstance(job, WithEngine) or job.engine == "local":
        yield context
        return
    if find_spec("ray") is None:
        raise InvalidInput(
            "engine is ray, but the trainer lacks Ray. Install wordkiln[ray], or use the local "
            "engine.",
            param="engine",
        )
    from trainer.cluster.connection import connected
    from trainer.cluster.engine import Cluster

    with connected(ray_address):
        cluster = Cluster(job.actors if isinstance(job, WithActors) else None, context.monitor)
        yield replace(context, cluster=cluster, monitor=cluster.monitor)
