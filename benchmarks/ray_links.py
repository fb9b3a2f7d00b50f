"""Ray nodes in network namespaces of their own, joined to a switch by links of limited speed.

The switch and the head are in one more namespace, which has no way out. None has a name, so they
and their links end with their processes, and the machine's own network is never changed. This needs
Linux, with `unshare`, `nsenter`, `ip` and `tc`, and either root or user namespaces.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.ray_nodes import Network

Result = TypeVar("Result")


def isolated(work: Callable[[], Result]) -> Result:
    """Call `work` in a new process, whose network has nothing but loopback."""
    as_root = ["--map-root-user"] if os.geteuid() else []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "call"
        path.write_bytes(pickle.dumps(work))
        command = ["unshare", "--net", *as_root, sys.executable, "-m", __name__, str(path)]
        subprocess.run(command, check=True)
        result: Result = pickle.loads(path.read_bytes())
        return result


class Switch(Network):
    """A virtual switch, for use under `isolated`. The calling process shares the head's link."""

    def __init__(self, gigabits: float) -> None:
        if any("UP" in link["flags"] and link["ifname"] != "lo" for link in _links()):
            raise RuntimeError("A switch is only made in a new network namespace")
        self._gigabits = gigabits
        # If the bridge answered for the head's address, packets would skip the head's link.
        _shell("ip link add name switch type bridge && ip link set dev switch arp off up")
        _shell(self._plug_in(0))

    def place(self, node: int) -> tuple[str, list[str]]:
        script = f'{self._plug_in(node)} && exec "$@"'
        return _host(node), ["unshare", "--net", "sh", "-c", script, "sh"] if node else []

    def carried(self) -> int:
        """The bytes that have entered the switch so far."""
        ports = (link for link in _links() if link["ifname"].startswith("port"))
        return sum(port["stats64"]["rx"]["bytes"] for port in ports)

    def _plug_in(self, node: int) -> str:
        at_switch, port = f"nsenter --target {os.getpid()} --net", f"port{node}"
        limit = f"root tbf rate {self._gigabits}gbit burst 256kb latency 20ms"
        steps = [
            f"ip link add name cable type veth peer name {port} netns {os.getpid()}",
            f"ip address add {_host(node)}/24 dev cable",
            "ip link set dev cable up",
            "ip link set dev lo up",
            f"tc qdisc add dev cable {limit}",
            f"{at_switch} ip link set dev {port} master switch up",
            f"{at_switch} tc qdisc add dev {port} {limit}",
        ]
        return " && ".join(steps)


def _host(node: int) -> str:
    return f"10.0.0.{node + 1}"


def _shell(script: str) -> str:
    return subprocess.run(
        ["sh", "-c", script], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def _links() -> list[dict[str, Any]]:
    links: list[dict[str, Any]] = json.loads(_shell("ip -json -statistics link show"))
    return links


if __name__ == "__main__":
    call = Path(sys.argv[1])
    call.write_bytes(pickle.dumps(pickle.loads(call.read_bytes())()))
