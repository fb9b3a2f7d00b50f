"""Retrying while the database or the store restarts, so that a job loses no work."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

from wordkiln.errors import Outage

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 600
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 5.0

Result = TypeVar("Result")


def retry_outages(step: Callable[[], Result]) -> Result:
    """Repeat an idempotent step, with back-off, until no outage stops it."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    pause = FIRST_PAUSE_SECONDS
    while True:
        try:
            return step()
        except Outage as outage:
            if time.monotonic() > deadline:
                raise
            log.warning("%s", outage)
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
