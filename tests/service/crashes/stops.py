"""Stop `wordkiln up` at random moments, and check that all of it ends and that its job resumes.

python -m tests.service.crashes.stops --stops 500
"""

import argparse
import itertools
import os
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.harness.machine import Machine, Server
from tests.harness.processes import is_alive, wait_for
from tests.harness.texts import TINY, corpus
from tests.harness.watching import ended, job_when, queue_training
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.processes import command

MOMENTS = ["start-up", "idle", "job"]
SENDERS = {
    "SIGTERM": lambda pid: os.kill(pid, signal.SIGTERM),
    "SIGTERM to the group": lambda pid: os.killpg(pid, signal.SIGTERM),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
}


def stop_storm(folder, stops, seed, limit):
    """Raises AssertionError if a stop was slow or cost the job; otherwise returns what happened."""
    chance = random.Random(seed)
    moments = itertools.cycle(MOMENTS)
    seconds, counts = [], Counter()
    # One try: a stop that the trainer takes for a crash fails the job.
    with Machine(folder, max_tries=1, checkpoint_seconds=3600) as machine:
        site = machine.site()
        began = time.monotonic()
        with closing(start(machine, "first", workers=1)) as server:
            server.ready()
            start_up = time.monotonic() - began
            server.client.train("first", corpus(), params=TINY)
            server.stop()
        job_id = None
        for number, moment in zip(range(stops), moments, strict=False):
            how, workers = chance.choice(list(SENDERS)), chance.choice([1, 1, 2])
            with closing(start(machine, number, workers)) as server:
                if moment == "start-up":
                    time.sleep(chance.uniform(0, start_up))
                elif moment == "idle":
                    server.ready()
                    if job_id:
                        _check_resumes_then_cancel(server, site, job_id)
                    time.sleep(chance.choice([0, chance.uniform(0, 1)]))
                else:
                    job_id = queue_training(site)
                    job_when(site, job_id, lambda job: job.progress.loss is not None)
                    time.sleep(chance.uniform(0, 0.5))
                seconds.append(seconds_to_stop(server, how, limit))
            assert not [job for job in Jobs(site.database).newest() if job.state == "running"]
            counts.update([moment, how])
            print(
                f"{number + 1}: {how}, {moment}, {workers} workers: {seconds[-1]:.2f} s", flush=True
            )
    return {"stops": len(seconds), **counts, "slowest seconds": round(max(seconds), 2)}


def start(machine, name, workers, **variables):
    """`wordkiln up` in a process group of its own, as a shell starts it."""
    return Server(
        command("wordkiln", "up", "--workers", workers),
        machine.folder / f"up-{name}.log",
        env=machine.environment() | variables,
        cwd=machine.folder,
        process_group=0,
    ).start()


def seconds_to_stop(server, how, limit):
    folder = psutil.Process(server.pid).cwd()
    began = time.monotonic()
    SENDERS[how](server.pid)
    try:
        wait_for(lambda: not (server.running or _processes(folder)), f"the end after {how}", limit)
    except AssertionError as error:
        left = [process.cmdline() for process in _processes(folder)]
        raise AssertionError(f"{error}. Still running: {left}\n{server.log}") from None
    return time.monotonic() - began


def _processes(folder):
    """Return the processes that run in a folder. Unlike a list of children, this finds orphans."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == folder and is_alive(process):
                found.append(process)
    return found


def _check_resumes_then_cancel(server, site, job_id):
    wait_for(lambda: "resuming from checkpoint" in server.log, "the job to resume")
    Jobs(site.database).cancel(job_id)
    assert ended(site, job_id).state == "cancelled"
    wait_for(lambda: not any(site.store.scratch.root.glob(f"{job_id}-*")), "the job's end")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=5, help="seconds that a stop may take")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores Ctrl-C.
    with tempfile.TemporaryDirectory(prefix="wordkiln-stops-") as temporary:
        print("Every stop was prompt:", stop_storm(Path(temporary), **vars(options)))
