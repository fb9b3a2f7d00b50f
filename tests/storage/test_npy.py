import ast
import gc
import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wordkiln.storage.npy import load_npy


@pytest.fixture
def threads_switch_while_parsing():
    def pause(phase, info):
        if sys._getframe().f_back.f_code is ast.parse.__code__:
            time.sleep(1e-3)

    thresholds = gc.get_threshold()
    gc.set_threshold(1, 1_000_000)
    gc.callbacks.append(pause)
    yield
    gc.callbacks.remove(pause)
    gc.set_threshold(*thresholds)


def test_threads_may_load_arrays_at_once(threads_switch_while_parsing):
    np.save(saved := io.BytesIO(), np.arange(6).reshape(2, 3))

    def load(depth):
        return load(depth - 1) if depth else load_npy(io.BytesIO(saved.getvalue())).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(load, range(20))) == [[[0, 1, 2], [3, 4, 5]]] * 20


def test_an_array_of_pickles_is_refused(tmp_path):
    np.save(path := tmp_path / "array.npy", np.array([{}], object))
    with path.open("rb") as file, pytest.raises(ValueError, match="pickle"):
        load_npy(file)
