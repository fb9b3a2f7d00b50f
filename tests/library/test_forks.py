"""A child that is forked while another thread is at work in the library can use the library."""

import subprocess
import sys

import wordkiln
from tests.harness.processes import DEADLINE

PROGRAM = """
import faulthandler, os, sys, threading, time
import wordkiln
from numba.core.compiler_lock import global_compiler_lock
from wordkiln.storage import npy
from wordkiln.text.pipeline import TextPipeline

index = wordkiln.load(sys.argv[1])
properties = [each for each in vars(TextPipeline).values() if hasattr(each, "lock")]
locks = [npy._PARSING, index._kind._grouping, *(each.lock for each in properties)]
holding = threading.Event()

def work():
    for lock in locks:
        lock.acquire()
    with global_compiler_lock:
        holding.set()
        time.sleep(0.2)
    threading.Event().wait()

threading.Thread(target=work, daemon=True).start()
holding.wait()
if not (child := os.fork()):
    faulthandler.dump_traceback_later(float(sys.argv[2]), exit=True)
    print(wordkiln.load(sys.argv[1]).search("queen")[0].id, index.duplicates().total, flush=True)
    os._exit(0)
sys.exit(os.waitpid(child, 0)[1] != 0)
"""


def test_locks_that_another_thread_holds_are_free_in_the_child(tmp_path):
    texts = ["the king rules", "the king rules", "the queen sails"]
    folder = wordkiln.train(texts, "index", ids=["a", "b", "c"]).save(tmp_path / "index")
    arguments = [sys.executable, "-c", PROGRAM, folder, str(DEADLINE / 2)]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=DEADLINE)
    assert done.stdout == "c 1\n", done.stderr
