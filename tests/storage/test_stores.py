import os
import random

import numpy as np
import pytest

from tests.harness.machine import settings_for
from tests.harness.publishing import damage
from wordkiln.errors import DamagedVersion, Misconfigured, Unavailable
from wordkiln.service.stores import open_store
from wordkiln.storage.folder import digest, write_version
from wordkiln.storage.manifest import Manifest
from wordkiln.storage.store import file_key


@pytest.fixture
def bucket_settings(s3, tmp_path):
    return settings_for(tmp_path / "data", **s3.new_store())


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    if request.param == "folder":
        return open_store(settings_for(tmp_path / "data"))
    return open_store(request.getfixturevalue("bucket_settings"))


def put_file(store, content):
    with store.scratch.folder() as scratch:
        (scratch / "file").write_bytes(content)
        sha256 = digest(scratch / "file").sha256
        store.put_file(file_key(sha256), scratch / "file")
    return sha256


def put_version(store, key, value=1):
    with store.scratch.folder() as scratch:
        (scratch / "version").mkdir()
        manifest = Manifest(algorithm="word2vec", dim=1, vocab_size=1, spec={})
        write_version(scratch / "version", manifest, {"vectors": np.full(10_000, value, np.uint8)})
        store.put_version(key, scratch / "version")


@pytest.mark.parametrize("size", [0, 1000])
def test_a_file_comes_back_as_it_was_until_it_is_deleted(store, tmp_path, size):
    sha256 = put_file(store, b"x" * size)
    assert store.fetch_verified(sha256, "a.txt", tmp_path).read_bytes() == b"x" * size
    for _ in range(2):
        store.delete(file_key(sha256))
    assert not store.has_file(file_key(sha256))
    with pytest.raises(Unavailable, match=r"'a\.txt' is missing"), store.scratch.folder() as folder:
        store.fetch_verified(sha256, "a.txt", folder)


def test_deleting_a_version_spares_longer_keys_and_what_is_mapped(store):
    put_version(store, "versions/wiki-1", 1)
    put_version(store, "versions/wiki-10", 10)
    mapped = store.open_verified("versions/wiki-1", "wiki@1")
    store.delete("versions/wiki-1")
    assert mapped.arrays["vectors"][-1] == 1
    assert store.open_verified("versions/wiki-10", "wiki@2").arrays["vectors"][-1] == 10
    with pytest.raises(DamagedVersion, match="wiki@1"):
        store.open_verified("versions/wiki-1", "wiki@1")


def test_a_large_file_goes_to_the_bucket_in_parts(s3, bucket_settings, tmp_path):
    store = open_store(bucket_settings)
    content = random.Random(0).randbytes(17 * 2**20)
    sha256 = put_file(store, content)
    # S3 ends the tag of a multipart object with its number of parts.
    tag = s3.client(bucket_settings.store_url).head(file_key(sha256))["e_tag"]
    assert tag.strip('"').endswith("-3")
    assert store.fetch_verified(sha256, "big", tmp_path).read_bytes() == content


def test_a_damaged_copy_in_the_cache_is_fetched_again(bucket_settings):
    store = open_store(bucket_settings)
    put_version(store, "versions/a")
    damage(store.fetch_version("versions/a") / "vectors.npy")
    assert store.open_verified("versions/a", "a@1").arrays["vectors"][-1] == 1


def test_damage_in_the_bucket_is_refused_by_name_unless_the_cache_is_sound(s3, bucket_settings):
    store = open_store(bucket_settings)
    put_version(store, "versions/a")
    copy = (store.fetch_version("versions/a") / "vectors.npy").read_bytes()
    s3.client(bucket_settings.store_url).put("versions/a/vectors.npy", copy[:-1] + b"\xff")
    assert store.open_verified("versions/a", "a@1").arrays["vectors"][-1] == 1
    with pytest.raises(DamagedVersion, match=r"a@1 is damaged: vectors\.npy"):
        store.open_verified("versions/a", "a@1", cached=False)


def test_a_full_cache_evicts_the_least_recently_used_copy(bucket_settings):
    store = open_store(bucket_settings.model_copy(update={"s3_cache_bytes": 25_000}))
    key = "versions/{}-0123456789abcdef-1"
    for name in "abc":
        put_version(store, key.format(name))
    for used_at, name in enumerate("ba"):
        os.utime(store.fetch_version(key.format(name)), (used_at, used_at))
    cache = store.fetch_version(key.format("c")).parent
    assert sorted(path.name[0] for path in cache.iterdir()) == ["a", "c"]


def test_a_wrong_key_is_refused_with_the_stores_code_and_is_not_shown(bucket_settings):
    store = open_store(bucket_settings.model_copy(update={"s3_secret_access_key": "hunter2"}))
    with pytest.raises(Misconfigured, match="SignatureDoesNotMatch") as refusal:
        put_file(store, b"a")
    assert "hunter2" not in refusal.value.message
