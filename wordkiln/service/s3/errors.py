"""Classifying S3 errors as permanent or transient. obstore reports both only as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from obstore.exceptions import BaseError

from wordkiln.errors import Misconfigured, Outage, Unavailable

_STATUS = re.compile(r"status code: ((\d{3})[\w ]*)")
_CODE = re.compile(r"<Code>([\w.]{1,80})</Code>")
_SYSTEM_MESSAGE = re.compile(r'(?:message|error): "([^"]+)"')

_TRANSIENT_STATUSES = {408, 409, 429}
_TRANSIENT_CODES = {"RequestTimeout", "IncompleteBody", "SlowDown", "NoSuchUpload", "BadDigest"}
_REGION = "Set WORDKILN_S3_REGION to the bucket's region."
_REMEDIES = {
    "NoSuchBucket": "Create the bucket, or correct WORDKILN_STORE_URL.",
    "InvalidAccessKeyId": "Correct WORDKILN_S3_ACCESS_KEY_ID.",
    "SignatureDoesNotMatch": "Correct WORDKILN_S3_SECRET_ACCESS_KEY.",
    "ExpiredToken": "Renew the keys and WORDKILN_S3_SESSION_TOKEN.",
    "InvalidToken": "Correct WORDKILN_S3_SESSION_TOKEN.",
    "RequestTimeTooSkewed": "Set this machine's clock.",
    "AccessDenied": "Let the key list, get, put and delete objects under WORDKILN_STORE_URL.",
    "AuthorizationHeaderMalformed": _REGION,
    "IllegalLocationConstraintException": _REGION,
    "InvalidRegion": _REGION,
    "PermanentRedirect": _REGION,
}


class MissingObject(Outage):
    """The bucket has nothing under a key. Where a caller does not expect that, it may try again."""


class MissingBucket(Misconfigured):
    """The store has no bucket of that name."""


@contextmanager
def translating_errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        if isinstance(error, OSError) and error.errno:  # A local file, and not an object.
            raise
        raise _translate(str(error)) from error


def _translate(text: str) -> Unavailable:
    """Map obstore's message to an error.

    Only the status and the code are quoted, since the response's body may hold the key and its
    token.
    """
    summary = text.partition("\n\nDebug source")[0]
    if "redirect without LOCATION" in summary:
        return Misconfigured(f"The store refused the request (PermanentRedirect). {_REGION}")
    if "InvalidCertificate" in text:
        return Misconfigured(
            "The store's TLS certificate is not trusted. Correct WORDKILN_S3_ENDPOINT, or name "
            "its authority's certificate in SSL_CERT_FILE."
        )
    found, coded = _STATUS.search(summary), _CODE.search(summary)
    status, code = int(found[2]) if found else 0, coded[1] if coded else ""
    cause = code or (found[1].strip() if found else _network_fault(text))
    outage = (
        f"The store cannot be used ({cause}). Try again shortly, or check WORDKILN_S3_ENDPOINT."
    )
    if status == 404 and code in ("", "NoSuchKey"):
        return MissingObject(outage)
    permanent = 300 <= status < 500 or status in (501, 507)
    if not permanent or status in _TRANSIENT_STATUSES or code in _TRANSIENT_CODES:
        return Outage(outage)
    remedy = _REMEDIES.get(code, "Check WORDKILN_STORE_URL, the endpoint and the key's rights.")
    kind = MissingBucket if code == "NoSuchBucket" else Misconfigured
    return kind(f"The store refused the request ({cause}). {remedy}")


def _network_fault(text: str) -> str:
    """Return the system's message, such as `Connection refused`, from the end of the details."""
    reasons = _SYSTEM_MESSAGE.findall(text)
    return reasons[-1] if reasons else text.partition("\n")[0]
