"""A change to uvicorn's supervisor of worker processes."""

from uvicorn.supervisors.multiprocess import Multiprocess


class Supervisor(Multiprocess):
    """A supervisor that notices at once when a worker dies during a health check.

    uvicorn keeps the worker's end of their pipe open, and so would wait out the check's timeout.
    """

    def keep_subprocess_alive(self) -> None:
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()
