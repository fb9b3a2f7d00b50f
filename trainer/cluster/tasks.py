"""A stage's pure function, run over shards as Ray tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice

import ray

from trainer.cluster.connection import node_cores, release, require_release
from trainer.cluster.waiting import Waiter
from wordkiln.runtime.sharding import Result, Shard

# One process reads and merges, so more tasks than this would only wait, each holding a block.
_MAX_AHEAD = 64


def _apply(wanted: str, function: Callable[[Shard], Result], shard: Shard) -> Result:
    require_release(wanted)
    return function(shard)


@dataclass(frozen=True)
class RayTasks:
    """A `Mapper`. Ray runs a task again elsewhere if its process or its node is lost."""

    waiter: Waiter

    def __call__(
        self, function: Callable[[Shard], Result], shards: Iterable[Shard]
    ) -> Iterator[Result]:
        task = ray.remote(scheduling_strategy="SPREAD")(_apply)
        wanted, stored = release(), ray.put(function)
        started = (task.remote(wanted, stored, shard) for shard in shards)
        ahead = deque(islice(started, min(sum(node_cores()) + 1, _MAX_AHEAD)))
        try:
            while ahead:
                if self.waiter.poll([ahead[0]]):
                    # A copy, or the result would hold its room in the object store while in use.
                    result = deepcopy(ray.get(ahead.popleft()))
                    ahead.extend(islice(started, 1))
                    yield result
        finally:
            for call in ahead if ray.is_initialized() else ():
                ray.cancel(call)
