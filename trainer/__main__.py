"""`python -m trainer`: run queued jobs until stopped. The database must have been migrated."""

from trainer.worker import Worker
from wordkiln.logs import configure_logging
from wordkiln.settings import Settings
from wordkiln.tether import follow_parent

if __name__ == "__main__":
    follow_parent()
    settings = Settings()
    configure_logging(settings)
    Worker(settings).run()
