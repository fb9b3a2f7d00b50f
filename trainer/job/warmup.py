"""A tiny job, run while there is no real one, so that a real one finds its kernels loaded.

Kernels take a moment to load, and many seconds to compile on a new machine.
"""

import logging
from collections.abc import Callable

from wordkiln.core.context import JobContext, Monitor, Progress, Snapshot, Source
from wordkiln.jobs.run import build_version
from wordkiln.registry import JOB_SPEC
from wordkiln.storage.scratch import Scratch

log = logging.getLogger(__name__)

# Enough words for a table to grow, and for a kernel to sort them, as in any real job.
_TEXT = b"".join(b"word%d " % number for number in range(300)) * 5
_JOB = {"model": "warm-up", "algorithm": "word2vec", "files": ["text"], "params": {"sample": 0}}


class _Interrupted(Exception):
    pass


class _Interruptible(Monitor):
    def __init__(self, job_is_waiting: Callable[[], bool]) -> None:
        super().__init__()
        self._job_is_waiting = job_is_waiting

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        if self._job_is_waiting():
            raise _Interrupted


def warm_up(scratch: Scratch, job_is_waiting: Callable[[], bool]) -> bool:
    """Run the tiny job, and return whether it finished. Stop for a real job, and never raise."""
    if job_is_waiting():
        return False
    try:
        with scratch.folder() as folder:
            text, ids, version = folder / "text", folder / "ids", folder / "version"
            text.write_bytes(_TEXT)
            ids.mkdir()
            version.mkdir()
            context = JobContext(
                {"text": Source("text", text)}, ids, _Interruptible(job_is_waiting)
            )
            build_version(JOB_SPEC.validate_python(_JOB), context, version)
    except _Interrupted:
        return False
    except Exception:  # A real job will hit the same error, and report it to its owner.
        log.warning("warm-up failed", exc_info=True)
        return False
    log.debug("kernels loaded")
    return True
