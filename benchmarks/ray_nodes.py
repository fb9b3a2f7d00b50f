"""A Ray cluster of several nodes on this machine, which talks to nothing outside it.

`ray start` is unsuitable. Even with the dashboard and usage reporting off, its head starts an API
server that asks cloud metadata addresses where it is, and tells Ray's developers that reporting is
off. So each node here is a process that starts Ray's `Node` without that server.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

LOOPBACK_ONLY = {
    # Despite its name, this also keeps Linux from finding its address by a route to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
}
_BRISK = {
    "RAY_enable_worker_prestart": "0",
    "RAY_worker_niceness": "0",  # At the usual 15, workers starve on a busy machine.
    "RAY_health_check_period_ms": "300",  # A lost node is then missed in 2 seconds, not 15.
}
STORE_BYTES = 200 * 2**20


def stay_on_loopback() -> None:
    """Keep Ray on loopback. Call this before importing Ray, which reads these variables."""
    if "ray" in sys.modules and not LOOPBACK_ONLY.items() <= os.environ.items():
        raise RuntimeError("Ray was imported before it was confined to loopback")
    os.environ.update(LOOPBACK_ONLY)
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())  # Else it would be a file in ~.


class Network:
    """A network that places every node on loopback."""

    def place(self, node: int) -> tuple[str, list[str]]:
        """Return a node's address and its command's prefix. Node 0 is the head."""
        return "127.0.0.1", []


class Nodes:
    """A cluster's nodes, each with its own folder and object store. The head offers no CPUs."""

    def __init__(self, root: Path, network: Network) -> None:
        self._root, self._network = root, network
        self.processes: list[subprocess.Popen[str]] = []
        self.address = ""

    def add(self, cpus: int) -> subprocess.Popen[str]:
        folder = self._root / str(len(self.processes))
        folder.mkdir()
        host, prefix = self._network.place(len(self.processes))
        node = subprocess.Popen(
            [*prefix, sys.executable, "-P", __file__, str(cpus), host, self.address],
            cwd=folder,
            env=os.environ | LOOPBACK_ONLY | _BRISK,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,  # Ctrl-C would end it before it had ended its own processes.
        )
        self.processes.append(node)
        assert node.stdout
        self.address = node.stdout.readline().strip()
        if not self.address:
            raise RuntimeError("A Ray node failed to start; its error is above")
        return node

    def remove(self, node: subprocess.Popen[str]) -> None:
        """Kill a node with no warning."""
        if node.returncode is None:
            node.communicate()


@contextmanager
def local_cluster(*cpus: int, network: Network | None = None) -> Iterator[Nodes]:
    """Start a head, and a node for each number of CPUs."""
    stay_on_loopback()
    # Sockets are made in it, so its path must be short.
    with tempfile.TemporaryDirectory(prefix="", dir="/tmp", ignore_cleanup_errors=True) as root:
        nodes = Nodes(Path(root), network or Network())
        try:
            for count in (0, *cpus):
                nodes.add(count)
            yield nodes
        finally:
            for node in reversed(nodes.processes):
                nodes.remove(node)


def _serve(cpus: int, host: str, head: str) -> None:
    """Run a node until standard input closes, as it also does if the launcher dies."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    class QuietNode(Node):  # type: ignore[misc]
        def start_api_server(self, **_: object) -> None:
            pass

    assert "start_api_server" in vars(Node), "Ray now starts its API server some other way"
    params = RayParams(
        gcs_address=head or None,
        node_ip_address=host,
        temp_dir=str(Path.cwd()),
        num_cpus=cpus,
        num_gpus=0,
        resources={"TPU": 0},  # A TPU that Ray detects is looked up at a metadata address.
        object_store_memory=STORE_BYTES,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        min_worker_port=0,
        max_worker_port=0,
        node_manager_port=0,
        dashboard_agent_listen_port=0,
    )
    try:
        node = QuietNode(params, head=not head, shutdown_at_exit=False, spawn_reaper=False)
        print(node.gcs_address, flush=True)
        sys.stdin.read()
    finally:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()


if __name__ == "__main__":
    _serve(int(sys.argv[1]), sys.argv[2], sys.argv[3])
