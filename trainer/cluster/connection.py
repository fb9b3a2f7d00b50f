"""Connecting to the Ray cluster for the length of a job, and explaining its errors."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError

from wordkiln.errors import InvalidInput, Unavailable, WordkilnError

_CONNECT_SECONDS = 10
_SAME_RELEASE = "Install the same release of wordkiln[ray] on every node."


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Connect to Ray. A connection that the process already has is reused, and left open."""
    ours = not ray.is_initialized()
    if ours:
        _connect(address)
    try:
        yield
    except RayError as error:
        raise _explained(error) from error
    finally:
        if ours:
            ray.shutdown()


def node_cores() -> list[int]:
    """The CPUs of each living node that offers some."""
    offered = (int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
    if cores := [count for count in offered if count]:
        return cores
    raise Unavailable("No node of the Ray cluster has CPUs. Add one.", param="engine")


def release() -> str:
    return version("wordkiln")


def require_release(wanted: str) -> None:
    """Refuse a node with another release, which might silently tokenise or train differently."""
    if release() != wanted:
        raise Unavailable(
            f"A node of the Ray cluster has Wordkiln {release()}, and the trainer has {wanted}. "
            + _SAME_RELEASE,
            param="engine",
        )


def _connect(address: str | None) -> None:
    # Given no address, Ray would start a cluster; given a dead one, it would try for minutes.
    head = _host_and_port(address)
    try:
        socket.create_connection(head, _CONNECT_SECONDS).close()
    except OSError as error:
        raise Unavailable(
            f"No Ray cluster answers at {address} ({error}). Start it, or change "
            "WORDKILN_RAY_ADDRESS.",
            param="engine",
        ) from error
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=False, configure_logging=False)
    except (OSError, RuntimeError, ValueError, RayError) as error:
        ray.shutdown()
        raise Unavailable(
            f"The trainer could not join the Ray cluster at {address}: {error} The trainer's "
            "machine must be one of its nodes, with the same Python and Ray.",
            param="engine",
        ) from error
    finally:
        # Ray replaces the SIGTERM handler, which the trainer needs to hand a job back.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def _host_and_port(address: str | None) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address or ''}")
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    found = f"is {address!r}" if address else "is not set"
    raise InvalidInput(
        f"engine is ray, but the trainer's WORDKILN_RAY_ADDRESS {found}. Set it to the HOST:PORT "
        "of the cluster's head, or use the local engine.",
        param="engine",
    )


def _explained(error: RayError) -> BaseException:
    """Return the error to raise: a task's own error as on a thread, or else `Unavailable`."""
    cause: BaseException = error.cause if isinstance(error, RayTaskError) else error
    if isinstance(cause, WordkilnError | MemoryError):
        return cause
    if isinstance(cause, ImportError) or "ModuleNotFoundError" in str(cause):
        return Unavailable(f"A node of the Ray cluster lacks a package. {_SAME_RELEASE}")
    if isinstance(cause, RayError):
        return Unavailable(f"The Ray cluster failed: {str(cause).strip().splitlines()[0]}")
    return cause
