"""Python imports this as it starts in the tests' subprocesses, most of whose time is imports."""

import gc
import sys

# Our own programs are tested as they are.
if "wordkiln.service.launcher" not in sys.orig_argv:
    gc.set_threshold(200_000)
