"""`python -m trainer.child NICE`: get ready, read a lease from standard input, and run its job."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from wordkiln.tether import follow_parent


def main() -> None:
    _give_way_to_serving(int(sys.argv[1]))
    follow_parent(lambda: os.killpg(os.getpid(), signal.SIGKILL))

    # Imported only now: priority is set for each thread, and NumPy starts threads as it loads.
    from trainer.attempt import Attempt
    from wordkiln.db.leases import Lease
    from wordkiln.logs import configure_logging, log_context
    from wordkiln.settings import Settings

    settings = Settings()
    configure_logging(settings)
    if lease := Lease.parse(sys.stdin.readline()):
        with log_context(job_id=lease.job_id):
            Attempt(settings, lease).run()
    os._exit(0)  # All is on disk, and tearing the interpreter down would delay the next job.


def _give_way_to_serving(nice: int) -> None:
    """Take the cores last, and be the first to be killed if memory runs out."""
    os.nice(nice)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    main()
