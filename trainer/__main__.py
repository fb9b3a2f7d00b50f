"""`python -m trainer`: run queued jobs until stopped. The database must have been migrated."""

from trainer.worker import Worker
from wordkiln.collector import collect_as_usual
from wordkiln.logs import configure_logging
from wordkiln.processes import exit_with_parent
from wordkiln.settings import Settings

if __name__ == "__main__":
    exit_with_parent()
    settings = Settings()
    configure_logging(settings)
    collect_as_usual()
    Worker(settings).run()
