import base64
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import standardwebhooks
from pydantic import ValidationError
from sqlalchemy import update

from tests.harness.processes import wait_for
from tests.harness.publishing import upload
from trainer import webhooks
from wordkiln.errors import InvalidInput
from wordkiln.registry import JOB_SPEC
from wordkiln.service.db import tables
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.leases import Leases
from wordkiln.service.db.notifications import Notifications
from wordkiln.service.db.submissions import Submissions
from wordkiln.service.settings import Settings, Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        message = standardwebhooks.Webhook(SECRET).verify(body, dict(self.headers))
        self.server.heard.append(message | {"id": self.headers["webhook-id"], "path": self.path})
        if self.path == "/slow":
            self.server.released.wait()
            return
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    """A server that keeps the messages whose signatures the scheme's own library accepts."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.statuses, server.released = [], [], threading.Event()
        url = f"http://127.0.0.1:{server.server_port}"
        server.hooks = {
            name: Webhook(url=f"{url}/{name}", secret=SECRET) for name in ("ops", "slow")
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def queue(any_site):
    upload(any_site, "a.txt", b"a b")

    def queue(notify="ops"):
        job = {"model": "m", "algorithm": "tfidf", "files": ["a.txt"], "notify": notify}
        submissions = Submissions(any_site.database, 100, ["ops", "slow"])
        return submissions.train(JOB_SPEC.validate_python(job | {"alias": None})).id

    return queue


def sender(site, receiver, name="ops"):
    return webhooks.Sender(Notifications(site.database), name, receiver.hooks[name])


def make_due(site):
    with site.database.writing() as connection:
        connection.execute(update(tables.notifications).values(due=0))


def test_a_webhook_is_called_once_however_the_job_ends(any_site, any_settings, queue, receiver):
    jobs = Jobs(any_site.database)
    leases = Leases(any_site.database, any_settings.model_copy(update={"max_tries": 1}))
    ids = [queue() for _ in range(5)]
    failing, crashing, _, _ = [leases.claim() for _ in range(4)]
    assert not sender(any_site, receiver).send_next()
    leases.fail(failing, "猫 is wrong.", [])
    leases.take_back(crashing, "it was killed")
    for job_id in (ids[2], ids[4], queue(None)):
        jobs.cancel(job_id)
    with ThreadPoolExecutor(2) as trainers:
        list(trainers.map(lambda _: list(iter(sender(any_site, receiver).send_next, False)), "ab"))
    told = sorted(receiver.heard, key=lambda message: ids.index(message["data"]["id"]))
    assert [message["type"] for message in told] == ["job.failed"] * 2 + ["job.cancelled"] * 2
    assert told[0]["data"]["error"] == "猫 is wrong."


def test_a_message_is_tried_again_later_and_at_last_given_up(any_site, queue, receiver):
    jobs, ops = Jobs(any_site.database), sender(any_site, receiver)
    receiver.statuses += [307] + [500] * 8
    job = jobs.cancel(queue())
    for tries in range(9):
        assert jobs.get(job.id).warnings == []
        make_due(any_site)
        assert ops.send_next()
        assert tries < 2 or not ops.send_next()
    make_due(any_site)
    assert not ops.send_next()
    assert [(each["id"], each["path"]) for each in receiver.heard] == [
        (f"msg_{job.id}", "/ops")
    ] * 9
    assert jobs.get(job.id).warnings == [
        "The webhook ops was not told in 9 tries: it answered 500."
    ]


def test_a_silent_receiver_times_out_and_is_retried(any_site, queue, receiver, monkeypatch, caplog):
    monkeypatch.setattr(webhooks, "TIMEOUT_SECONDS", 0.05)
    Jobs(any_site.database).cancel(queue("slow"))
    for _ in range(2):
        make_due(any_site)
        assert sender(any_site, receiver, "slow").send_next()
    assert all("Timeout" in record.error for record in caplog.records)
    assert len(caplog.records) == 2


def test_an_unknown_name_is_refused_and_nothing_is_queued(any_site, queue):
    with pytest.raises(
        InvalidInput, match=r"no webhook named 'oops'.*ops, slow.*WORDKILN_WEBHOOKS"
    ):
        queue("oops")
    assert Jobs(any_site.database).newest() == []


def test_a_slow_receiver_delays_no_job_and_no_other_message(machine, receiver):
    client = machine.up(webhooks=receiver.hooks).client
    receiver.statuses.append(503)
    client.train("first", "aa bb", "tfidf", notify="slow")
    wait_for(lambda: receiver.heard, "the first message")
    client.train("second", "aa bb", "tfidf", notify="ops")
    wait_for(lambda: [each["path"] for each in receiver.heard].count("/ops") == 2, "a second try")
    told = [each for each in receiver.heard if each["path"] == "/ops"][-1]
    assert (told["type"], told["data"]["model"], told["data"]["version"]) == (
        "job.succeeded",
        "second",
        1,
    )


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("ops=hunter2", "must be JSON"),
        ('{"ops": {"url": "http://127.0.0.1/", "secret": "hunter2"}}', "openssl rand"),
        (f'{{"ops": {{"url": "hunter2", "secret": "{SECRET}"}}}}', "valid URL"),
    ],
)
def test_a_bad_webhook_is_refused_without_showing_it(value, cause, monkeypatch):
    monkeypatch.setattr(os, "environ", {"WORDKILN_WEBHOOKS": value})
    with pytest.raises(ValidationError, match=cause) as refusal:
        Settings()
    assert "hunter2" not in str(refusal.value)
