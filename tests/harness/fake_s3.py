"""A small S3 stand-in on loopback, for faults that a real store does not make on demand."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_LIST = b"<ListBucketResult></ListBucketResult>"


class FakeS3(ThreadingHTTPServer):
    """It keeps single objects, lists nothing, and has no bulk deletion.

    `fault(request)` may wait, and may return a status and an error code to answer with.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.objects, self.requests = {}, []
        self.fault = lambda request: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def settings(self, **overrides):
        return {
            "store_url": "s3://bucket/prefix",
            "s3_endpoint": self.endpoint,
            "s3_access_key_id": "our-key",
            "s3_secret_access_key": "our-secret",
            **overrides,
        }

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class _Request(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.time = time.monotonic()
        self.server.requests.append(self)
        status, body = self.server.fault(self) or self.carry_out()
        if isinstance(body, str):
            # As AWS does, it repeats what the request was signed with.
            signed = f"<CanonicalRequest>{self.headers}</CanonicalRequest>"
            body = f'<?xml version="1.0"?>\n<Error><Code>{body}</Code>{signed}</Error>'.encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"tag"')
        self.send_header("Last-Modified", self.date_time_string())
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = answer

    def carry_out(self):
        url, objects = urlsplit(self.path), self.server.objects
        match self.command:
            case "GET" if "list-type" in url.query:
                return 200, _LIST
            case "GET":
                return (200, objects[url.path]) if url.path in objects else (404, "NoSuchKey")
            case "PUT":
                objects[url.path] = self.body
                return 200, b""
            case "DELETE":
                objects.pop(url.path, None)
                return 204, b""
        return 501, "NotImplemented"

    def log_message(self, *_):
        pass
