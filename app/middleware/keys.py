"""Who may call what."""

import hashlib
import hmac

from starlette.types import Scope

from app.middleware.scopes import ADMIN, header
from wordkiln.errors import Unauthorized


class Keys:
    """The admin key opens everything. Queries are open unless there is a read key."""

    def __init__(self, admin_key: str, read_key: str | None) -> None:
        self._admin = [_digest(admin_key.encode())]
        self._readers = [*self._admin, _digest(read_key.encode())] if read_key else None

    def check(self, scope: Scope, path: str) -> None:
        if path.startswith(ADMIN):
            if not _has_key(scope, self._admin):
                raise Unauthorized(
                    "This route needs the header Authorization: Bearer <admin key>. The key is "
                    "WORDKILN_ADMIN_KEY, or else in the file admin.key in the data folder."
                )
        elif self._readers and not _has_key(scope, self._readers):
            raise Unauthorized(
                "This service needs the header Authorization: Bearer <key>, with its read key "
                "or its admin key."
            )


def _has_key(scope: Scope, accepted: list[bytes]) -> bool:
    """Digests have one length, so the time taken tells nothing of a key, not even its length."""
    scheme, _, token = header(scope, b"authorization").partition(b" ")
    given = _digest(token.strip())
    matches = sum(hmac.compare_digest(given, digest) for digest in accepted)
    return scheme.lower() == b"bearer" and matches > 0


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
