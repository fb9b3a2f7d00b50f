"""PgBouncer in transaction mode, in front of the tests' PostgreSQL."""

import os
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import make_url

from tests.harness.processes import Process, unused_port
from tests.harness.programs import program


@contextmanager
def behind_pgbouncer(database_url):
    """The same database's URL through the pooler, whose clients all share one session."""
    url, port = make_url(database_url), unused_port()
    with tempfile.TemporaryDirectory(prefix="wordkiln-pgbouncer-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port} user={url.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        pooler = Process(
            [program("pgbouncer"), folder / "pgbouncer.ini"], folder / "log", user=user
        )
        with closing(pooler.start()):
            pooler.wait_until(lambda: "process up" in pooler.log, "PgBouncer to start")
            yield str(url.set(port=port))
