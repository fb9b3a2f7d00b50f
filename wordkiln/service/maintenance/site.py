"""A database and a store, which together are all of a service's state."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from wordkiln.errors import NotFound, Outage
from wordkiln.service.db.database import Database, open_database
from wordkiln.service.db.objects import drop_stale_copies
from wordkiln.service.db.schema import migrate
from wordkiln.service.settings import Settings
from wordkiln.service.stores import open_store
from wordkiln.storage.store import Store


class Site(NamedTuple):
    database: Database
    store: Store


@contextmanager
def open_site(settings: Settings, *, create: bool = True) -> Iterator[Site]:
    """Open the database and the store, and migrate the schema."""
    if not (create or settings.database_url or settings.sqlite_file.exists()):
        raise NotFound(
            f"{settings.data_dir} is not a Wordkiln data folder. Check the path, or set "
            "WORDKILN_DATA_DIR."
        )
    with closing(open_database(settings)) as database:
        migrate(database)
        yield Site(database, open_store(settings))


def prepare_site(settings: Settings) -> None:
    """Migrate the schema and check the store's settings, as a server does before it starts."""
    # Loaded and cached versions answer without the store, so its outage does not stop a start.
    with open_site(settings) as site, suppress(Outage):
        drop_stale_copies(*site)
        site.store.check_access()
