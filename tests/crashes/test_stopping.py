"""Each cause of a slow stop, at its exact moment. `stops.py` tries random moments."""

import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil

from tests.crashes.stops import seconds_to_stop, start
from tests.harness.processes import wait_for

# Far below the minute that each fault cost, and far above what a busy machine needs.
LIMIT_SECONDS = 20


def test_signals_that_arrive_during_each_others_handlers_stop_the_api(machine):
    server = machine.serve()
    deadline = time.monotonic() + LIMIT_SECONDS
    while server.running:
        assert time.monotonic() < deadline
        server.send(signal.SIGTERM)


def test_a_stop_does_not_wait_for_kernels_to_compile(machine, tmp_path):
    cache = tmp_path / "empty"
    with closing(start(machine, "cold", 1, WORDKILN_CACHE_DIR=str(cache))) as server:
        # The API clears this just before it compiles. A stopped trainer cannot do so first.
        trainer = wait_for(lambda: running(server, "trainer"))
        trainer.suspend()
        (abandoned := machine.settings.data_dir / "tmp" / "abandoned").mkdir()
        wait_for(lambda: not abandoned.exists())
        trainer.resume()
        seconds_to_stop(server, "SIGTERM", LIMIT_SECONDS)
    assert len(list(cache.glob("*/*.nbc"))) < 4


def test_a_stop_does_not_wait_for_the_health_check_of_a_worker_that_died(machine):
    with closing(start(machine, "workers", 2)) as server:
        worker = wait_for(lambda: running(server, "--multiprocessing-fork"))
        worker.suspend()
        time.sleep(1)  # uvicorn asks every half second, and now waits for the answer.
        worker.kill()
        seconds_to_stop(server, "SIGTERM to the group", LIMIT_SECONDS)


def test_a_job_that_is_compiling_does_not_put_off_sigterm():
    program = """
import signal
from trainer.job.monitor import JobProgress, LeaseMonitor, Progress
monitor = LeaseMonitor(JobProgress(), None, 3600)
monitor.report(Progress("training", 1), dict)
signal.raise_signal(signal.SIGTERM)
print("put off", flush=True)
monitor.compiling(True)
print("compiled")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"put off\n")


def running(server, argument):
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            if argument in child.cmdline():
                return child
    return None
