"""`python -m trainer.job.child NICE`: warm up, then run the job whose lease the worker sends.

The process takes another job only if the last one succeeded and its memory use is small. Otherwise
it exits, which frees all of the job's memory.
"""

import os
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from wordkiln.service.gc_tuning import collect_as_usual
from wordkiln.service.processes import exit_with_parent

SMALL_BYTES = 512 * 2**20


def main() -> None:
    # Unlike a handler, the default action does not wait for a long call into native code.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _lower_priority(int(sys.argv[1]))
    exit_with_parent(lambda: os.killpg(os.getpid(), signal.SIGKILL))

    # Imported only now: priority is set for each thread, and NumPy starts threads as it loads.
    from trainer.job.attempt import Attempt
    from trainer.job.warmup import warm_up
    from wordkiln.service.db.database import open_database
    from wordkiln.service.db.leases import Lease
    from wordkiln.service.logs import configure_logging, log_context
    from wordkiln.service.settings import Settings
    from wordkiln.service.stores import open_store

    settings = Settings()
    configure_logging(settings)
    database, store = open_database(settings), open_store(settings)
    warm_up(store.scratch, lambda: bool(select.select([sys.stdin], [], [], 0)[0]))
    collect_as_usual()
    while lease := Lease.parse(sys.stdin.readline()):
        with log_context(job_id=lease.job_id):
            succeeded = Attempt(settings, database, store, lease).run()
        if not (succeeded and psutil.Process().memory_info().rss < SMALL_BYTES):
            break
        os.write(sys.stdin.fileno(), b".")
    os._exit(0)  # All is on disk, and tearing the interpreter down would delay the next job.


def _lower_priority(nice: int) -> None:
    """Let queries have the CPU first, and be the first process killed if memory runs out."""
    os.nice(nice)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    main()
