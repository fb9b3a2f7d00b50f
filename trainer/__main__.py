"""`python -m trainer`: run queued jobs until stopped. The database must have been migrated."""

from trainer.worker import Worker
from wordkiln.service.gc_tuning import collect_as_usual
from wordkiln.service.logs import configure_logging
from wordkiln.service.processes import exit_with_parent
from wordkiln.service.settings import Settings

if __name__ == "__main__":
    exit_with_parent()
    settings = Settings()
    configure_logging(settings)
    collect_as_usual()
    Worker(settings).run()
