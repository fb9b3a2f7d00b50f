"""Notifying a webhook that a job has ended, signed as Standard Webhooks describes."""

import base64
import hmac
import logging
import time

import httpx
import orjson

from wordkiln.service.db.jobs import JobSummary
from wordkiln.service.db.notifications import Notifications
from wordkiln.service.settings import Webhook

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10.0
RETRY_SECONDS = (1, 5, 30, 120, 600, 3600, 6 * 3600, 16 * 3600)
CLAIM_SECONDS = 60
"""How long a trainer's claim on a message keeps other trainers from sending it."""


class Sender:
    def __init__(self, notifications: Notifications, name: str, webhook: Webhook) -> None:
        self._notifications = notifications
        self._name = name
        self._webhook = webhook

    def send_next(self) -> bool:
        """Try to send one message that is due, and return whether there was any."""
        if (due := self._notifications.claim(self._name, CLAIM_SECONDS)) is None:
            return False
        job_id, fault = due.job.id, self._post(due.job)
        fields = {"job_id": job_id, "webhook": self._name, "try": due.tries}
        if fault is None:
            log.info("webhook told", extra=fields)
            self._notifications.settle(job_id)
            return True
        log.warning("webhook failed", extra=fields | {"error": fault})
        if due.tries <= len(RETRY_SECONDS):
            self._notifications.postpone(job_id, RETRY_SECONDS[due.tries - 1])
        else:
            warning = f"The webhook {self._name} was not told in {due.tries} tries: {fault}."
            self._notifications.settle(job_id, warning)
        return True

    def _post(self, job: JobSummary) -> str | None:
        """Post the job, and return any error. It omits the URL, which may be secret."""
        data = job.model_dump(mode="json", exclude={"progress"})
        body = orjson.dumps(
            {"type": f"job.{job.state}", "timestamp": data["finished"], "data": data}
        )
        headers = _signed_headers(f"msg_{job.id}", body, self._webhook.key)
        url = str(self._webhook.url)
        try:
            # Streamed, so that the reply's body is never read.
            with httpx.stream(
                "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
            ) as reply:
                return None if reply.is_success else f"it answered {reply.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return f"it gave no answer ({type(error).__name__})"


def _signed_headers(message_id: str, body: bytes, key: bytes) -> dict[str, str]:
    now = int(time.time())
    signature = hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
