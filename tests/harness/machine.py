"""A machine: one data folder, and the `wordkiln` processes that run on it."""

import subprocess
from contextlib import ExitStack, closing

from tests.harness.admin import ADMIN_KEY, AdminClient
from tests.harness.processes import DEADLINE, Process, unused_port
from wordkiln.service.maintenance.site import open_site
from wordkiln.service.processes import command
from wordkiln.service.settings import Settings


def settings_for(data_dir, **overrides):
    """Settings that take nothing from the developer's own environment."""
    defaults = {name: field.default for name, field in Settings.model_fields.items()}
    # At its usual low priority, a job would starve beside the other tests.
    chosen = {"data_dir": data_dir, "admin_key": ADMIN_KEY, "trainer_nice": 0, **overrides}
    return Settings.model_construct(**defaults | chosen)


class Server(Process):
    """`wordkiln up` or `wordkiln serve`. `client` speaks to it, across restarts too."""

    def __init__(self, arguments, log_file, **options):
        port = unused_port()
        super().__init__([*arguments, "--port", port], log_file, **options)
        self.url = f"http://127.0.0.1:{port}"
        self.client = AdminClient(self.url)

    def ready(self):
        return self.wait_until(self.client.answers, "the server to answer")

    def close(self):
        self.client.close()
        super().close()


class Machine(ExitStack):
    """Leaving it ends every process that it started.

    Keyword arguments are settings, here and on each method, where they apply to that process.
    """

    def __init__(self, folder, **overrides):
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.settings = settings_for(**{"data_dir": folder / "data", **overrides})
        self._started = 0

    def up(self, *arguments, **options):
        return self._start(Server, "up", *arguments, **options).ready()

    def serve(self, *arguments, **options):
        return self._start(Server, "serve", *arguments, **options).ready()

    def worker(self, **options):
        return self._start(Process, "worker", **options)

    def run(self, *arguments, **overrides):
        """Run a command to its end."""
        return subprocess.run(
            command("wordkiln", *arguments),
            env=self.environment(**overrides),
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=DEADLINE,
        )

    def site(self):
        """The database and the store, opened in this process."""
        return self.enter_context(open_site(self.settings))

    def environment(self, **overrides):
        variables = self.settings.model_copy(update=overrides).environment()
        return {name: value for name, value in variables.items() if not name.startswith("AWS_")}

    def stored(self, kind):
        """What the data folder has under `files`, `versions`, `checkpoints`, `cache` or `tmp`."""
        return sorted(path.name for path in (self.settings.data_dir / kind).iterdir())

    def _start(self, kind, name, *arguments, variables=None, wrapper=(), **overrides):
        self._started += 1
        process = kind(
            [*wrapper, *command("wordkiln", name, *arguments)],
            self.folder / f"{name}-{self._started}.log",
            env=self.environment(**overrides) | (variables or {}),
            cwd=self.folder,
        )
        return self.enter_context(closing(process)).start()
