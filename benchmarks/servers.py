"""Servers for the benchmarks of serving, each in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

ADMIN_KEY = "benchmark"


class Server(NamedTuple):
    url: str
    client: httpx.Client
    process: psutil.Process

    def memory(self, under: Path | None = None) -> float:
        """Return the server's PSS in MB, or only that of the mapped files `under` a folder."""
        processes = [self.process, *self.process.children(recursive=True)]
        regions = (region for process in processes for region in process.memory_maps())
        return sum(each.pss for each in regions if each.path.startswith(str(under or ""))) / 1e6


@contextmanager
def wordkiln(
    data: Path, command: str = "serve", workers: int = 1, **variables: str
) -> Iterator[Server]:
    variables |= {
        "WORDKILN_DATA_DIR": str(data),
        "WORDKILN_ADMIN_KEY": ADMIN_KEY,
        "WORDKILN_LOG_LEVEL": "warning",
    }
    with _running(["wordkiln", command, f"--workers={workers}"], variables) as server:
        yield server


@contextmanager
def variant(data: Path, factory: str, protocol: str) -> Iterator[Server]:
    """Serve our app from another factory, or under another of uvicorn's HTTP protocols."""
    variables = {"WORDKILN_DATA_DIR": str(data), "WORDKILN_LOG_LEVEL": "warning"}
    plain = ["--no-access-log", "--no-proxy-headers", "--no-server-header", "--log-level=warning"]
    with _running(
        ["uvicorn", factory, "--factory", f"--http={protocol}", *plain], variables
    ) as server:
        yield server


@contextmanager
def fastembed(folder: Path, threads: int, workers: int = 1) -> Iterator[Server]:
    variables = {"ENCODER": str(folder), "THREADS": str(threads)}
    command = ["uvicorn", "benchmarks.fastembed_peer:app", "--factory", "--log-level=warning"]
    with _running([*command, f"--workers={workers}"], variables) as server:
        yield server


@contextmanager
def gensim(
    saved: Path, blas_threads: int = 1, mapped: bool = True, workers: int = 1
) -> Iterator[Server]:
    variables = {
        "VECTORS": str(saved),
        "MMAP": "r" if mapped else "",
        "OPENBLAS_NUM_THREADS": str(blas_threads),
    }
    command = ["uvicorn", "benchmarks.gensim_server:app", "--log-level=warning"]
    with _running([*command, f"--workers={workers}"], variables) as server:
        yield server


@contextmanager
def bm25s(index: Path, blas_threads: int) -> Iterator[Server]:
    variables = {"INDEX": str(index), "OPENBLAS_NUM_THREADS": str(blas_threads)}
    command = ["uvicorn", "benchmarks.bm25s_server:app", "--log-level=warning"]
    with _running(command, variables) as server:
        yield server


@contextmanager
def tantivy(index: Path) -> Iterator[Server]:
    command = ["uvicorn", "benchmarks.tantivy_server:app", "--log-level=warning"]
    with _running(command, {"INDEX": str(index)}) as server:
        yield server


@contextmanager
def _running(command: list[str], variables: Mapping[str, str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("OPENBLAS_", "WORDKILN_")) or name == "WORDKILN_CACHE_DIR"
    }
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    with (
        httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client,
        subprocess.Popen(
            [sys.executable, "-m", *command, f"--port={port}"],
            env=inherited | dict(variables),
            cwd=Path(__file__).parents[1],
            stdout=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            while not _answers(client):
                if process.poll() is not None:
                    raise RuntimeError(f"{command[0]} ended before it answered")
                time.sleep(0.1)
            yield Server(url, client, psutil.Process(process.pid))
        finally:
            process.terminate()


def _answers(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/docs").is_success
    return False
