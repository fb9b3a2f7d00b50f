"""A PostgreSQL server of the tests' own, on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.harness.processes import Process, unused_port
from tests.harness.programs import program


class Postgres(Process):
    def __init__(self, folder, programs=None):
        # PostgreSQL refuses to run as root.
        options = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(folder, options["user"])
        self._port = unused_port()
        data = folder / "data"
        initdb, postgres = program("initdb", programs), program("postgres", programs)
        create = [initdb, "-D", data, "-U", "wordkiln", "-A", "trust", "-E", "UTF8"]
        subprocess.run([*create, "--no-sync"], check=True, capture_output=True, **options)
        server = [postgres, "-D", data, "-h", "127.0.0.1", "-p", self._port, "-k", ""]
        super().__init__([*server, "-c", "fsync=off"], folder / "log", **options)

    def start(self):
        return super().start().wait_until(self._answers, "PostgreSQL to start")

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover from the log."""
        self.stop(signal.SIGQUIT)

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://wordkiln@127.0.0.1:{self._port}/{name}"

    def _answers(self):
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def running_postgres(programs=None):
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="wordkiln-postgres-") as folder:
        server = Postgres(Path(folder), programs)
        try:
            yield server.start()
        finally:
            if server.running:
                server.crash()
