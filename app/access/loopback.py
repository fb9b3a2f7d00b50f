"""Whether a request was made on this machine, rather than relayed to it from elsewhere."""

import re
from collections.abc import Container
from functools import lru_cache
from ipaddress import ip_address

from starlette.types import Scope

from app.scopes import header

_PROXY_HEADERS = frozenset(
    b"forwarded via x-forwarded-for x-forwarded-host x-forwarded-proto x-real-ip".split()
)
_HEADERS_READ = _PROXY_HEADERS | {b"host", b"sec-fetch-site"}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]+))(?::[0-9]*)?")


def why_remote(scope: Scope, origins: Container[str]) -> str | None:
    """Return why a request is not local, as the end of a sentence, or None if it is local.

    `origins` are the other sites whose pages the operator trusts. A proxy's headers are never
    believed: they only show that the peer is not the caller.
    """
    peer = scope.get("client")
    if not (peer and _is_loopback(peer[0])):
        return "comes from another address, or from outside the server's container"
    named = False
    for name, value in scope["headers"]:
        if name not in _HEADERS_READ:
            continue
        if name == b"host":
            # After DNS rebinding, a page calls loopback under its own site's name.
            if not (named := _names_loopback(value)):
                break
        elif name in _PROXY_HEADERS:
            return "came through a proxy"
        elif value == b"cross-site" and not _has_origin(scope, origins):
            return "comes from a page of a site that is not in WORDKILN_CORS_ORIGINS"
    if not named:
        return "has a Host other than localhost, 127.0.0.1 or [::1]"
    # A bare `proxy_pass` in nginx adds no header and names loopback. Only its version shows it.
    if scope["http_version"] == "1.0":
        return "is in HTTP/1.0, which is taken for a proxy's"
    return None


@lru_cache(256)
def _is_loopback(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@lru_cache(16)
def _names_loopback(host: bytes) -> bool:
    match = _HOST.fullmatch(host.decode("latin-1").lower())
    name = (match[1] or match[2]).removesuffix(".") if match else ""
    return name.rpartition(".")[2] == "localhost" or _is_loopback(name)


def _has_origin(scope: Scope, origins: Container[str]) -> bool:
    return "*" in origins or header(scope, b"origin").decode("latin-1") in origins
