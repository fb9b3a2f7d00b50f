import os
import socket
import time
from contextlib import closing

import pytest

from tests.harness.fake_s3 import FakeS3
from tests.harness.machine import settings_for
from trainer.job.retries import retry_outages
from wordkiln.errors import InvalidInput, Misconfigured, Outage
from wordkiln.service.maintenance.site import prepare_site
from wordkiln.service.s3 import client as bucket_client
from wordkiln.service.settings import Settings
from wordkiln.service.stores import open_store

KEY = "files/a"


@pytest.fixture
def fake():
    with closing(FakeS3()) as server:
        yield server


@pytest.fixture
def store(fake, tmp_path):
    return open_store(settings_for(tmp_path, **fake.settings(s3_session_token="our-token")))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "upload").write_bytes(b"abc")
    return tmp_path / "upload"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("s3_endpoint", "127.0.0.1:{port}"),
        ("s3_endpoint", "http://127.0.0.1:{port}\n"),
        ("s3_endpoint", "http://127.0.0.1:{port}/a b"),
        ("s3_endpoint", "http://127.0.0.1:port"),
        ("s3_access_key_id", "hunter2\n"),
        ("s3_secret_access_key", "hunter2\r\n"),
        ("s3_secret_access_key", None),
        ("s3_session_token", "hunter2\n"),
        ("s3_region", "eu west"),
        ("store_url", "s3://b/a//b"),
        ("store_url", "s3://b/a/../b"),
        ("store_url", "s3://a bucket"),
    ],
)
def test_a_wrong_setting_is_named_at_start_up(fake, tmp_path, name, value):
    wrong = fake.settings(**{name: value and value.format(port=fake.server_port)})
    with pytest.raises(InvalidInput, match=f"^WORDKILN_{name.upper()}") as refusal:
        prepare_site(settings_for(tmp_path, **wrong))
    assert "hunter2" not in refusal.value.message
    assert not fake.requests


@pytest.mark.parametrize("ours", [True, False])
def test_aws_variables_count_only_where_ours_are_unset(fake, tmp_path, monkeypatch, ours):
    with closing(FakeS3()) as other:
        theirs = {
            "ENDPOINT_URL_S3": other.endpoint,
            "ACCESS_KEY_ID": "their-key",
            "SECRET_ACCESS_KEY": "their-secret",
            "SESSION_TOKEN": "their-token",
            "REGION": "us-west-2",
        }
        for name in [name for name in os.environ if name.startswith("WORDKILN_S3")]:
            monkeypatch.delenv(name)
        for name, value in theirs.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        given = fake.settings(s3_region="eu-west-1") if ours else {"store_url": "s3://bucket"}
        for name, value in given.items():
            monkeypatch.setenv(f"WORDKILN_{name.upper()}", value)
        open_store(Settings(data_dir=tmp_path)).check_access()

    (request,) = fake.requests + other.requests
    key, _, region, *_ = request.headers["Authorization"].partition("=")[2].split("/")
    sent = (request.server, key, region, request.headers["X-Amz-Security-Token"])
    assert sent == (
        (fake, "our-key", "eu-west-1", None)
        if ours
        else (other, "their-key", "us-west-2", "their-token")
    )


@pytest.mark.parametrize(
    ("status", "code", "remedy"),
    [
        (404, "NoSuchBucket", "WORDKILN_STORE_URL"),
        (403, "SignatureDoesNotMatch", "WORDKILN_S3_SECRET_ACCESS_KEY"),
        (403, "RequestTimeTooSkewed", "clock"),
        (301, "PermanentRedirect", "WORDKILN_S3_REGION"),
        (400, "AuthorizationHeaderMalformed", "WORDKILN_S3_REGION"),
        (400, "SomethingNew", "WORDKILN_STORE_URL"),
    ],
)
def test_a_permanent_fault_fails_at_once_with_the_stores_code(
    fake, store, file, tmp_path, status, code, remedy
):
    fake.fault = lambda request: (status, code)
    calls = [
        lambda: store.put_file(KEY, file),
        lambda: store.has_file(KEY),
        lambda: store.fetch_file(KEY, tmp_path),
        lambda: store.fetch_version("versions/a"),
        lambda: store.delete(KEY),
    ]
    for call in calls:
        with pytest.raises(Misconfigured, match=f"{code}.*{remedy}") as refusal:
            retry_outages(call)
        assert "our-" not in refusal.value.message
    assert len(fake.requests) == len(calls)
    with pytest.raises(Misconfigured, match=code):
        prepare_site(settings_for(tmp_path, **fake.settings()))


def test_a_server_starts_while_the_store_is_down_or_has_yet_to_make_the_bucket(fake, tmp_path):
    settings = settings_for(tmp_path, **fake.settings())
    fake.fault = lambda request: (503, "ServiceUnavailable")
    prepare_site(settings)
    fake.fault = lambda request: request.command == "GET" and (404, "NoSuchBucket")
    prepare_site(settings)
    assert [request.command for request in fake.requests] == ["GET", "GET", "PUT", "DELETE"]


def test_a_store_that_does_not_answer_is_an_outage_with_the_systems_reason(fake, tmp_path):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        settings = fake.settings(s3_endpoint=f"http://127.0.0.1:{dead.getsockname()[1]}")
        with pytest.raises(Outage, match=r"\(Connection refused\).*WORDKILN_S3_ENDPOINT"):
            open_store(settings_for(tmp_path, **settings)).check_access()


def test_a_slow_down_response_is_retried(fake, store, file):
    fake.fault = lambda request: request.time < fake.requests[0].time + 1 and (503, "SlowDown")
    store.put_file(KEY, file)
    assert list(fake.objects.values()) == [b"abc"]
    assert len(fake.requests) <= 7


def test_a_jobs_retries_back_off(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)

    def step():
        if len(pauses) < 8:
            raise Outage("Down.")

    retry_outages(step)
    assert pauses[0] <= 0.5 < 2.5 <= min(pauses[4:]) <= max(pauses) <= 5


def test_a_large_upload_may_be_slow_but_a_silent_store_is_an_outage(
    fake, file, tmp_path, monkeypatch
):
    monkeypatch.setattr(bucket_client, "USUAL", bucket_client.Timeouts(1, 0, 0))
    store = open_store(settings_for(tmp_path, **fake.settings()))
    file.write_bytes(bytes(2**20))
    fake.fault = lambda request: time.sleep(1.2 * (request.command == "PUT"))
    store.put_file(KEY, file)
    assert store.fetch_file(KEY, tmp_path).read_bytes() == bytes(2**20)
    fake.fault = lambda request: time.sleep(1.2)
    with pytest.raises(Outage):
        store.put_file(KEY, file)


def test_space_is_freed_without_bulk_deletion(fake, store, file):
    store.put_file(KEY, file)
    store.delete(KEY)
    assert not fake.objects
