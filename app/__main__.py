"""`python -m app`: serve the API on a database that has been migrated."""

import argparse

import uvicorn

from app.fast_path.supervisor import Supervisor
from app.process import WorkerConfig
from app.serving.change_signal import sharing_a_folder
from wordkiln.service.logs import configure_logging
from wordkiln.service.processes import exit_with_parent
from wordkiln.service.settings import Settings

DRAIN_SECONDS = 30
# Longer than the idle time of the usual clients and load balancers, so that they close first.
_KEEP_ALIVE_SECONDS = 75


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m app", description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    exit_with_parent()
    configure_logging(Settings())
    config = WorkerConfig(
        "app.process:create_worker",
        factory=True,
        host=options.host,
        port=options.port,
        workers=options.workers,
        http="app.fast_path.protocol:Protocol",
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=60,  # parsing a large body holds the GIL
    )
    if options.workers > 1:
        supervisor = Supervisor(config, sockets=[config.bind_socket()])
        with sharing_a_folder():
            supervisor.run()
    else:
        uvicorn.Server(config).run()


if __name__ == "__main__":
    main()
