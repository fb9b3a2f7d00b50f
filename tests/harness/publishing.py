"""Putting versions, files and jobs into a service with no server or trainer."""

import secrets
import shutil
import tempfile
from pathlib import Path

import numpy as np

from wordkiln.registry import JOB_SPEC
from wordkiln.service.db.aliases import move_alias
from wordkiln.service.db.files import Files
from wordkiln.service.db.registry import Registry
from wordkiln.service.db.submissions import Submissions
from wordkiln.service.db.versions import add_version
from wordkiln.service.maintenance.site import open_site
from wordkiln.storage.folder import digest, open_version, write_version
from wordkiln.storage.manifest import Manifest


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


def publish_blank(settings, model, alias="live", algorithm="word2vec"):
    """Publish a version that has sound files but cannot answer queries."""
    with tempfile.TemporaryDirectory() as folder:
        spec = {"text": {}, "params": {}}
        manifest = Manifest(algorithm=algorithm, dim=2, vocab_size=3, spec=spec)
        write_version(Path(folder), manifest, {"vectors": np.ones((3, 2), np.float32)})
        return publish(settings, Path(folder), model, alias)


def upload(site, name, content):
    with site.store.scratch.folder() as scratch:
        (scratch / "upload").write_bytes(content)
        return Files(*site).add(name, scratch / "upload", digest(scratch / "upload"))


def queue(site, key=None, max_queued=1000, **fields):
    """Queue a job on an uploaded `a.txt`, unless `fields` say otherwise."""
    job = {"model": "wiki", "algorithm": "word2vec", "files": ["a.txt"], **fields}
    return Submissions(site.database, max_queued).train(JOB_SPEC.validate_python(job), key)


def damage(path):
    """Change a file's last byte."""
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def folder_of(site, model, number):
    return site.store.fetch_version(Registry(site.database).listing().versions[model][number].key)
