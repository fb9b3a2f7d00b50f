"""What the client does with replies that a healthy server seldom gives."""

import base64
import json
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import wordkiln
from tests.harness.processes import unused_port
from wordkiln import errors
from wordkiln.client import connection


def fault(status, code, **headers):
    error = {"message": "No.", "type": "error", "param": "k", "code": code}
    return status, json.dumps({"error": error}), headers


@pytest.fixture
def stand_in():
    """A server that gives its `replies` in turn, and notes each request's body, key and path."""
    state = SimpleNamespace(replies=[], bodies=[], keys=[], paths=[])

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            state.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            state.keys.append(self.headers["Authorization"])
            state.paths.append(self.path)
            status, body, headers = state.replies.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body.encode())

        do_GET = do_POST = do_PUT = answer

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=taken.append))
    return taken


def test_an_upload_is_sent_again_whole_after_a_429(stand_in, pauses, tmp_path):
    (tmp_path / "a.txt").write_text("some text")
    stand_in.replies = [fault(429, "overloaded", Retry_After="7"), (200, '{"bytes": 9}', {})]
    with wordkiln.Client(stand_in.url) as client:
        assert client.upload(tmp_path / "a.txt") == {"bytes": 9}
    assert stand_in.bodies == [b"some text"] * 2
    assert 7 <= pauses[0] <= 10.5


def test_retries_end_in_overloaded(stand_in, pauses):
    stand_in.replies = [fault(429, "overloaded")] * 3
    with wordkiln.Client(stand_in.url, retries=2) as client, pytest.raises(errors.Overloaded):
        client.models()
    assert len(pauses) == 2
    assert pauses[0] < pauses[1]


def test_a_batch_that_is_too_large_is_halved(stand_in):
    halves = [json.dumps({"data": half}) for half in ([["a"], ["b"]], [["c"], ["d"]])]
    stand_in.replies = [fault(413, "too_large")]
    stand_in.replies += [(200, half, {"X_Model_Version": "m@1"}) for half in halves]
    with wordkiln.Client(stand_in.url) as client:
        assert client.model("m").tokenize(list("abcd")) == [["a"], ["b"], ["c"], ["d"]]
    assert ["".join(json.loads(body)["texts"]) for body in stand_in.bodies] == ["abcd", "ab", "cd"]


@pytest.mark.parametrize(
    ("status", "code", "error"),
    [
        (401, "invalid_api_key", errors.Unauthorized),
        (404, "model_not_found", errors.NotFound),
        (404, "unknown_word", errors.UnknownWord),
        (409, "conflict", errors.Conflict),
        (413, "too_large", errors.TooLarge),
        (422, "invalid_input", errors.InvalidInput),
        (503, "damaged_version", errors.DamagedVersion),
        (500, "internal", errors.Unavailable),
    ],
)
def test_each_fault_has_its_class(stand_in, status, code, error):
    stand_in.replies = [fault(status, code)]
    with wordkiln.Client(stand_in.url) as client, pytest.raises(error) as caught:
        client.models()
    assert caught.type is error
    assert (caught.value.code, caught.value.param) == (code, "k")


@pytest.mark.parametrize("status", [200, 502])
def test_a_page_from_a_proxy_is_named_as_such(stand_in, status):
    stand_in.replies = [(status, "<html>", {})]
    with wordkiln.Client(stand_in.url) as client, pytest.raises(errors.Unavailable, match="proxy"):
        client.models()


def test_no_server_is_unavailable_with_the_remedy():
    with (
        wordkiln.Client(f"http://127.0.0.1:{unused_port()}") as client,
        pytest.raises(errors.Unavailable, match="wordkiln up"),
    ):
        client.models()


def test_the_data_folders_key_goes_only_to_this_machine(stand_in, tmp_path, monkeypatch):
    (tmp_path / "admin.key").write_text("local\n")
    monkeypatch.setenv("WORDKILN_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("WORDKILN_ADMIN_KEY", raising=False)
    stand_in.replies = [(200, '{"data": []}', {})] * 2
    for is_local in (True, False):
        monkeypatch.setattr("wordkiln.client.connection.is_local", lambda _, local=is_local: local)
        with wordkiln.Client(stand_in.url) as client:
            client.models()
    assert stand_in.keys == ["Bearer local", None]


@pytest.mark.parametrize(
    ("url", "local"),
    [
        ("http://localhost:8000", True),
        ("http://[::1]", True),
        ("https://localhost.example", False),
        ("http://192.0.2.1", False),
    ],
)
def test_which_addresses_are_this_machines(url, local):
    assert connection.is_local(url) is local


def test_a_password_in_the_address_is_sent_but_never_shown_or_pickled(stand_in, monkeypatch):
    url = stand_in.url.replace("//", "//ann:s%40cret@")
    stand_in.replies = [(200, '{"data": []}', {})] * 3
    with wordkiln.Client(url, "") as client:
        client.models()
        saved = pickle.dumps(client)
        assert "cret" not in f"{client.url} {client.model('m')} {saved}"
    for configured in ("http://bob:other@127.0.0.1:1", url):
        monkeypatch.setenv("WORDKILN_URL", configured)
        with pickle.loads(saved) as client:
            client.models()
    login = "Basic " + base64.b64encode(b"ann:s@cret").decode()
    assert stand_in.keys == [login, None, login]


def test_a_vocabulary_is_read_from_one_version(stand_in):
    pages = [[{"word": "a", "index": 0, "count": 1}], []]
    stand_in.replies = [(200, '{"model": "m", "version": 1}', {})] + [
        (200, json.dumps({"total": 1, "data": page}), {"X_Model_Version": "m@1"}) for page in pages
    ]
    with wordkiln.Client(stand_in.url) as client:
        assert list(iter(client.model("m"))) == ["a"]
    assert [path.split("/")[3] for path in stand_in.paths] == ["m", "m@1", "m@1"]
