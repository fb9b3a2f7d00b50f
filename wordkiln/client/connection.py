"""HTTP requests to a server, with authentication, retries after a 429, and typed errors."""

import ipaddress
import os
import random
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self
from urllib.parse import quote, unquote, urlsplit

import httpx
import orjson
from pydantic import BaseModel

from wordkiln import errors
from wordkiln.errors import InvalidInput, Unavailable, WordkilnError
from wordkiln.service.settings import Settings

_BY_CODE = {kind.code: kind for kind in (errors.UnknownWord, errors.DamagedVersion)}
_BY_STATUS: dict[int, type[WordkilnError]] = {
    400: errors.InvalidInput,
    401: errors.Unauthorized,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    422: errors.InvalidInput,
    429: errors.Overloaded,
}
_MAX_BACKOFF_SECONDS = 30.0
_NO_KEY_IN_A_PICKLE = (
    " This client came from a pickle, as it does in a worker of joblib or multiprocessing, and a "
    "pickle holds no key. Set WORDKILN_READ_KEY or WORDKILN_ADMIN_KEY in the environment before "
    "loading it or starting the workers."
)


class Connection:
    """A connection to one server. Threads may share it, and each process gets its own sockets."""

    def __init__(
        self, url: str | None, key: str | None, *, timeout: float | None, retries: int
    ) -> None:
        """Take `url` and `key` from the settings if they are None."""
        settings = Settings()
        url = url or settings.url
        local = is_local(url)
        if key is None:
            key = (settings.find_admin_key() if local else settings.admin_key) or settings.read_key
        if key and not (key.isascii() and key.isprintable()):
            raise InvalidInput("The key has characters that no key has; copy it again.")
        self.url, login = _split_login(url)
        self._timeout, self._retries = timeout, retries
        self._unpickled = False
        self._open_pool = partial(
            httpx.Client,
            base_url=self.url,
            auth=login,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=not local,
        )
        self._start_pools()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds neither the key nor the password in the address."""
        return _unpickle, (self.url, self._timeout, self._retries)

    def __deepcopy__(self, memo: object) -> Self:
        """A copy in this process keeps the key, and is closed apart from the original."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        copy._start_pools()
        return copy

    def close(self) -> None:
        _close(self._pools)

    def json(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        """Send a request and decode its reply; an empty reply is None."""
        with self.stream(method, path, body, **options) as response:
            content = response.read()
        try:
            return orjson.loads(content) if content else None
        except orjson.JSONDecodeError:
            raise self._foreign_reply(response) from None

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        headers: dict[str, str] | None = None,
        **options: Any,
    ) -> Iterator[httpx.Response]:
        """Yield a successful reply before its body is read. `content` must be re-iterable."""
        if body is not None:
            options["content"] = _encode(body)
            headers = {"Content-Type": "application/json", **(headers or {})}
        try:
            for attempt in range(self._retries + 1):
                with self._pool().stream(method, path, headers=headers, **options) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
                if response.status_code != 429 or attempt == self._retries:
                    raise self._error_of(response)
                time.sleep(_backoff_seconds(response, attempt))
        except httpx.TimeoutException as error:
            raise Unavailable(
                f"The server at {self.url} did not answer in time. Check it, then try again.",
                code="timeout",
            ) from error
        except httpx.RequestError as error:
            raise Unavailable(
                f"Cannot reach a server at {self.url} ({error}). Start one with `wordkiln up`, "
                "or set WORDKILN_URL to its address.",
                code="unreachable",
            ) from error

    def _start_pools(self) -> None:
        self._pools: dict[int, httpx.Client] = {}
        weakref.finalize(self, _close, self._pools)  # Nobody closes a copy.

    def _pool(self) -> httpx.Client:
        """Return this process's pool. Processes that shared a socket would mix up their replies."""
        pid = os.getpid()
        return self._pools.get(pid) or self._pools.setdefault(pid, self._open_pool())

    def _error_of(self, response: httpx.Response) -> WordkilnError:
        try:
            detail = orjson.loads(response.content)["error"]
            message, param, code = detail["message"], detail["param"], detail["code"]
        except (orjson.JSONDecodeError, KeyError, TypeError):
            return self._foreign_reply(response)
        kind = _BY_CODE.get(code) or _BY_STATUS.get(response.status_code, Unavailable)
        if kind is errors.Unauthorized and self._unpickled:
            message += _NO_KEY_IN_A_PICKLE
        return kind(message, param=param, code=code)

    def _foreign_reply(self, response: httpx.Response) -> WordkilnError:
        """Return the error for a reply that Wordkiln did not write, such as a proxy's."""
        kind = _BY_STATUS.get(response.status_code, Unavailable)
        return kind(
            f"{self.url} answered {response.status_code} {response.reason_phrase}, and not as "
            "Wordkiln does. Check WORDKILN_URL and any proxy in front of the server."
        )


def _close(pools: dict[int, httpx.Client]) -> None:
    """Close only this process's pool, since a parent's thread may have held its own pool's lock."""
    if pool := pools.get(os.getpid()):
        pool.close()


def _unpickle(url: str, timeout: float | None, retries: int) -> Connection:
    configured = Settings().url  # It may have the password of a proxy in front of this server.
    same = _split_login(configured)[0] == url
    connection = Connection(configured if same else url, None, timeout=timeout, retries=retries)
    connection._unpickled = True
    return connection


def _split_login(url: str) -> tuple[str, tuple[str, str] | None]:
    """Return the URL without its credentials, and the user and password if it had any."""
    parts = urlsplit(url)
    bare = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
    login = unquote(parts.username or ""), unquote(parts.password or "")
    return bare, login if any(login) else None


def route(template: str, *names: object) -> str:
    """Fill a route's `{}` with names, each of which stays one segment of the path."""
    for name in names:
        if name in ("", ".", ".."):
            raise InvalidInput(f"{name!r} is not a name; give one such as 'wiki'.")
    return template.format(*(quote(str(name), safe="@", errors="replace") for name in names))


def is_local(url: str) -> bool:
    """Return whether a URL names this machine. Raise InvalidInput if it is not an HTTP URL."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InvalidInput(
            f"{url!r} is not a server's address; write it like http://127.0.0.1:8000.", param="url"
        )
    try:
        host = ipaddress.ip_address(address.host)
    except ValueError:
        return address.host == "localhost"
    return host.is_loopback or host.is_unspecified


def _encode(body: Any) -> bytes:
    try:
        return orjson.dumps(body, default=_as_builtin)
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"A value cannot be sent as JSON ({error}); change it.") from error


def _as_builtin(value: Any) -> Any:
    """Convert NumPy arrays and scalars, sets and Pydantic models to values that orjson encodes."""
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_unset=True)
    return sorted(value) if isinstance(value, set | frozenset) else value.tolist()


def _backoff_seconds(response: httpx.Response, attempt: int) -> float:
    """Return the back-off in seconds: at least `Retry-After`, with jitter."""
    retry_after = response.headers.get("Retry-After", "")
    least = max(float(retry_after) if retry_after.isdecimal() else 0.0, 0.1 * 2.0**attempt)
    return min(least, _MAX_BACKOFF_SECONDS) * random.uniform(1.0, 1.5)
