"""Recording which shared objects each folder of a bucket links to.

A shared object is garbage once no folder links to it. Its key is never linked again after that, so
deleting it needs no lock. Each function needs an exclusive transaction.
"""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from wordkiln.service.db.objects import insert_if_absent, register
from wordkiln.service.db.tables import object_links
from wordkiln.storage.store import Links, shared_key, shared_sha256


def choose_links(connection: Connection, folder: str, hashes: Mapping[str, str]) -> Links:
    """Link a folder to an object for each file, and prefer objects that are already in use."""
    chosen = {}
    for name, sha256 in hashes.items():
        in_use = connection.scalar(
            select(object_links.c.key).where(object_links.c.sha256 == sha256).limit(1)
        )
        chosen[name] = in_use or shared_key(sha256, folder)
    add_links(connection, folder, chosen)
    return chosen


def add_links(connection: Connection, folder: str, shared: Links) -> None:
    """Keep the shared objects until the registered folder has been collected."""
    for key in shared.values():
        register(connection, key)
        row = {"folder": folder, "key": key, "sha256": shared_sha256(key)}
        connection.execute(insert_if_absent(connection, object_links), row)
