"""Each cause of a slow stop, at its exact moment. `stops.py` tries random moments."""

import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil

from tests.harness.processes import wait_for
from tests.service.crashes.stops import seconds_to_stop, start

# Far below the minute that each fault cost, and far above what a busy machine needs.
LIMIT_SECONDS = 20


def test_a_second_signal_at_any_line_of_the_apis_handler_does_not_block_it():
    program = """
import faulthandler, signal, sys, uvicorn
from app.process import stop_signal

def signal_again(frame, event, argument):
    signal.raise_signal(signal.SIGTERM)
    return signal_again

server = uvicorn.Server(uvicorn.Config(None))
signal.signal(signal.SIGTERM, server.handle_exit)
stop_signal.install()
stop_signal.mark_started()
faulthandler.dump_traceback_later(10, exit=True)
sys.settrace(signal_again)
signal.raise_signal(signal.SIGTERM)
sys.settrace(None)
print(stop_signal.is_set() and server.should_exit)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "True\n", result.stderr


def test_a_stop_does_not_wait_for_a_workers_imports(machine):
    program = """
import signal, sys, uvicorn
from app.process import WorkerConfig

class Finder:
    def find_spec(name, *_):
        if name == "fastapi":
            signal.raise_signal(signal.SIGTERM)
            print("still importing", flush=True)

sys.meta_path.insert(0, Finder)
uvicorn.Server(WorkerConfig("app.process:create_worker", factory=True, port=0)).run()
"""
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, capture_output=True, env=machine.environment())
    assert (result.returncode, result.stdout) == (-signal.SIGTERM, b"")


def test_a_stop_does_not_wait_for_kernels_to_compile(machine, tmp_path):
    cache = tmp_path / "empty"
    with closing(start(machine, "cold", 1, WORDKILN_CACHE_DIR=str(cache))) as server:
        # The API clears this just before it compiles. A stopped trainer cannot do so first.
        trainer = wait_for(lambda: running(server, "trainer"))
        trainer.suspend()
        (abandoned := machine.settings.data_dir / "tmp" / "abandoned.wordkiln-scratch").mkdir()
        wait_for(lambda: not abandoned.exists())
        trainer.resume()
        seconds_to_stop(server, "SIGTERM", LIMIT_SECONDS)
    assert len(list(cache.glob("*.kernel"))) < 8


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
from trainer.job.uploads import Uploads
monitor = LeaseMonitor(JobProgress(), None, Uploads(None, None), 3600)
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


def test_a_server_answers_while_its_kernels_compile(machine, tmp_path):
    server = machine.serve(variables={"WORDKILN_CACHE_DIR": str(tmp_path / "empty")})
    server.client.upload("a.txt", b"a b")
    assert "compiling kernels" in server.log
    assert not list((tmp_path / "empty").glob("pool_texts-*.kernel")) or not list(
        (tmp_path / "empty").glob("scan_ratio-*.kernel")
    )
