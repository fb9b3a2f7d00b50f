"""Authorising requests by API key."""

import hashlib
import hmac

from starlette.types import Scope

from app.access.loopback import why_remote
from app.scopes import ADMIN, header
from wordkiln.errors import Unauthorized
from wordkiln.service.settings import Settings

_SEND_ADMIN_KEY = (
    "the header Authorization: Bearer <admin key>. The key is WORDKILN_ADMIN_KEY, or else in the "
    "file admin.key in the data folder."
)


class Keys:
    """The accepted API keys. The admin key grants access to every route.

    A query needs a key if there is a read key. Otherwise it needs one only from beyond loopback,
    and on a public server not at all.
    """

    def __init__(self, settings: Settings) -> None:
        self._admin = [_digest(settings.ensure_admin_key().encode())]
        self._read = [_digest(settings.read_key.encode())] if settings.read_key else []
        self._public = settings.public
        self._origins = frozenset(settings.cors_origins)

    def check(self, scope: Scope, path: str) -> None:
        if path.startswith(ADMIN):
            if not self.is_admin(scope):
                raise Unauthorized(f"This route needs {_SEND_ADMIN_KEY}")
        elif not self.may_query(scope):
            raise Unauthorized(self._refusal(scope))

    def may_query(self, scope: Scope) -> bool:
        if self._public or not (self._read or why_remote(scope, self._origins)):
            return True
        return _has_key(scope, self._admin + self._read)

    def is_admin(self, scope: Scope) -> bool:
        return _has_key(scope, self._admin)

    def is_local_or_admin(self, scope: Scope) -> bool:
        return why_remote(scope, self._origins) is None or self.is_admin(scope)

    def _refusal(self, scope: Scope) -> str:
        if self._read:
            return (
                "This service needs the header Authorization: Bearer <key>, with its read key "
                "(WORDKILN_READ_KEY) or its admin key."
            )
        return (
            "Without a key, this service answers only on loopback, and this request "
            f"{why_remote(scope, self._origins)}. Start the server with WORDKILN_READ_KEY, and "
            "send that key or the admin key as Authorization: Bearer <key>. Or start it with "
            "WORDKILN_PUBLIC=true, which lets anyone who can reach it query."
        )


def admin_key_required(subject: str) -> Unauthorized:
    """Return the error for a query that the read key does not permit."""
    return Unauthorized(f"{subject} needs {_SEND_ADMIN_KEY}", code="admin_key_required")


def _has_key(scope: Scope, accepted: list[bytes]) -> bool:
    """Check the bearer token in constant time. Comparing digests hides even a key's length."""
    scheme, _, token = header(scope, b"authorization").partition(b" ")
    given = _digest(token.strip())
    matches = sum(hmac.compare_digest(given, digest) for digest in accepted)
    return scheme.lower() == b"bearer" and matches > 0


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
