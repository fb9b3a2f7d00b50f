"""A SeaweedFS server of the tests' own, on loopback, with its telemetry off."""

import json
import secrets
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.harness.processes import Process, unused_port
from tests.harness.programs import program

BUCKET = "wordkiln"
KEY_ID = "wordkiln-tests"
SECRET = "the-secret-of-the-tests"


class S3(Process):
    """For some 15 seconds after its first start, it makes writes wait."""

    def __init__(self, folder):
        ports = {
            f"{part}.{port}": unused_port()
            for part in ("master", "volume", "filer", "s3")
            for port in ("port", "port.grpc")
        }
        self._ports = ports.values()
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        credentials = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = {
            **ports,
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        arguments = [f"-{flag}={value}" for flag, value in flags.items()]
        super().__init__([program("weed"), "server", *arguments], folder / "log", cwd=folder)

    def start(self):
        return super().start().wait_until(self._takes_writes, "SeaweedFS to start")

    def crash(self):
        self.kill()

    def close(self):
        super().close()
        for port in self._ports:  # Whatever its folder, it leaves a socket here for each port.
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def new_store(self):
        """Settings for an empty store. They name the endpoint and keys, so nothing seeks others."""
        return {
            "store_url": f"s3://{BUCKET}/{secrets.token_hex(4)}",
            "s3_endpoint": self.endpoint,
            "s3_access_key_id": KEY_ID,
            "s3_secret_access_key": SECRET,
        }

    def client(self, store_url=f"s3://{BUCKET}"):
        return S3Store.from_url(
            store_url,
            endpoint=self.endpoint,
            access_key_id=KEY_ID,
            secret_access_key=SECRET,
            client_options={"allow_http": True, "timeout": timedelta(seconds=5)},
            retry_config={"max_retries": 0},
        )

    def _takes_writes(self):
        try:
            return self.client().put("ready", b"yes")  # An admin's first write makes the bucket.
        except (BaseError, OSError):
            return False
