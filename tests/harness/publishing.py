"""Putting a finished version into a service without running a job."""

import secrets
import shutil

from wordkiln.artifacts.folder import open_version
from wordkiln.db.aliases import move_alias
from wordkiln.db.versions import add_version
from wordkiln.upkeep.site import open_site


def publish(settings, folder, model, alias="live"):
    """Copy a version's folder in, migrating first if need be. Returns the version's number."""
    job_id = secrets.token_hex(8)
    key = f"versions/{model}-{job_id}-1"
    manifest = open_version(folder, model).manifest
    with open_site(settings) as (database, store), store.scratch.folder() as scratch:
        store.put_version(key, shutil.copytree(folder, scratch / "version"))
        with database.writing() as connection:
            number = add_version(connection, model, key, manifest, job_id)
            if alias:
                move_alias(connection, model, alias, number, job_id)
    return number
