"""Making an S3 client from the settings, which are checked first: obstore panics on some."""

import os
import re
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from obstore.exceptions import BaseError
from obstore.store import S3Store

from wordkiln.errors import InvalidInput
from wordkiln.service.settings import Settings


class Timeouts(NamedTuple):
    silence: float
    """Seconds to wait for the reply's next bytes. The time to send the request counts."""
    retrying: float
    """Seconds after a request's first try in which it is tried again, with back-off."""
    max_retries: int


USUAL = Timeouts(silence=30, retrying=4, max_retries=10)
"""The default timeouts. An HTTP caller should soon get its 503, and a job retries whole steps."""
LARGE_UPLOADS = Timeouts(silence=1200, retrying=300, max_retries=10)
"""The timeouts for large uploads. Four parallel 8 MiB parts take 1,200 s at 0.23 Mbit/s."""
ONE_TRY = Timeouts(silence=5, retrying=0, max_retries=0)

_BACKOFF: Any = {
    "init_backoff": timedelta(seconds=0.2),
    "max_backoff": timedelta(seconds=2),
    "base": 3,
}
_STORE_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(?:/+(?P<prefix>.*?))?/*", re.ASCII)
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+")


def connect(settings: Settings, timeouts: Timeouts) -> S3Store:
    """Make a client without sending anything. `AWS_*` variables fill in only unset options."""
    bucket, prefix = _location(settings.store_url or "")
    # Not every provider has bulk deletion, and we delete one object at a time.
    config: dict[str, Any] = {"disable_bulk_delete": True}
    if endpoint := _endpoint(settings):
        config |= {"endpoint": endpoint, "aws_endpoint_url_s3": endpoint}
    if settings.s3_region:
        config["region"] = _region(settings.s3_region)
    if credentials := _credentials(settings):
        # Given as plain options, our keys would be sent with AWS_SESSION_TOKEN.
        config["credential_provider"] = lambda: credentials
    try:
        return S3Store(
            bucket,
            prefix=prefix or None,
            client_options={
                "allow_http": (endpoint or "").lower().startswith("http://"),
                "read_timeout": timedelta(seconds=timeouts.silence),
                "timeout": timedelta(days=7),  # A download may take long if it keeps moving.
            },
            retry_config={
                "max_retries": timeouts.max_retries,
                "retry_timeout": timedelta(seconds=timeouts.retrying),
                "backoff": _BACKOFF,
            },
            **config,
        )
    except (BaseError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(
            f"The S3 client cannot be made ({cause}). Check the AWS_* variables."
        ) from error


def _location(url: str) -> tuple[str, str]:
    found = _STORE_URL.fullmatch(url)
    parts = set(found["prefix"].split("/")) if found and found["prefix"] else set()
    if not found or parts & {"", ".", ".."} or not url.isprintable():
        raise InvalidInput(
            "WORDKILN_STORE_URL must look like s3://bucket or s3://bucket/prefix, with no empty, "
            "`.` or `..` part."
        )
    return found["bucket"], found["prefix"] or ""


def _endpoint(settings: Settings) -> str | None:
    if not settings.s3_endpoint:
        return None
    try:
        url = urlsplit(settings.s3_endpoint)
        valid = url.scheme in ("http", "https") and _HOST.fullmatch(url.hostname or "")
        valid = valid and url.port != 0 and re.fullmatch(r"[\w:/.\[\]%~-]+", url.geturl(), re.A)
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", settings.s3_endpoint):
        raise InvalidInput(
            "WORDKILN_S3_ENDPOINT (or AWS_ENDPOINT_URL) must look like https://host or "
            "http://host:9000."
        )
    return url.geturl().rstrip("/")


def _region(region: str) -> str:
    if not re.fullmatch(r"[\w.:-]+", region, re.ASCII):
        raise InvalidInput("WORDKILN_S3_REGION (or AWS_REGION) must be a name, such as eu-west-1.")
    return region


def _credentials(settings: Settings) -> dict[str, str | None] | None:
    """Return the configured keys, or None to let the client find the machine's role."""
    key_id, secret = settings.s3_access_key_id, settings.s3_secret_access_key
    if not (key_id or secret):
        return None
    token = settings.s3_session_token
    if not token and key_id == os.environ.get("AWS_ACCESS_KEY_ID"):  # A token belongs to one key.
        token = os.environ.get("AWS_SESSION_TOKEN") or None
    given = {"ACCESS_KEY_ID": key_id, "SECRET_ACCESS_KEY": secret}
    for name, value in (given | {"SESSION_TOKEN": token} if token else given).items():
        variable = f"WORDKILN_S3_{name} (or AWS_{name})"
        if not value:
            raise InvalidInput(f"{variable} is not set, though the other half of the key is.")
        if value != value.strip() or not value.isprintable():
            raise InvalidInput(f"{variable} has a line break or a stray space in it. Remove that.")
    return {
        "access_key_id": key_id,
        "secret_access_key": secret,
        "token": token,
        "expires_at": None,
    }
