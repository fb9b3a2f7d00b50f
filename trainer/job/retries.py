"""Waiting out a restart of the database or the store, so that it costs a job no work."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from wordkiln.errors import Outage

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 600

Result = TypeVar("Result")


def retry_outages(step: Callable[[], Result]) -> Result:
    """Repeat a step until no outage stops it. The step must be safe to repeat."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        try:
            return step()
        except Outage as outage:
            if time.monotonic() > deadline:
                raise
            log.warning("%s", outage)
            time.sleep(0.5)
