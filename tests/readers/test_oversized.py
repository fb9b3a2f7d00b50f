"""Small files that hold far more than they seem to are refused early, with their size."""

import gzip
import io
import random
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wordkiln
from tests.readers.uploads import documents, prepared
from wordkiln.errors import TooLarge
from wordkiln.readers import parquet_size
from wordkiln.readers.disk_space import _bytes_in


def repeated(rows, chars):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["a " * (chars // 2)])


def parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, compression="zstd", store_schema=False, **options)
    return file.getvalue()


@pytest.mark.parametrize("in_one_list", [False, True])
def test_a_tiny_parquet_file_of_8_gb_is_refused(in_one_list):
    texts = repeated(8000, 10**6)
    content = parquet(
        {"text": pa.ListArray.from_arrays([0, 8000], texts) if in_one_list else texts}
    )
    assert len(content) < 1000
    with pytest.raises(TooLarge, match=r"a\.parquet: its \d+ bytes unpack to .* \(8\.0 GB\)"):
        documents({"a.parquet": content})


def test_an_import_refuses_an_oversized_parquet_file(tmp_path):
    (path := tmp_path / "a.parquet").write_bytes(
        parquet({"word": repeated(8000, 10**6), "vector": [[1.0]] * 8000})
    )
    with pytest.raises(TooLarge, match=r"8\.0 GB"):
        wordkiln.load(path)


def test_strings_that_share_their_starts_are_counted(monkeypatch):
    monkeypatch.setattr(parquet_size, "_ALWAYS_ALLOWED", 10**6)
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    with pytest.raises(TooLarge, match="unpack to at least"):
        documents({"a.parquet": parquet({"text": ["a " * 5000] * 1000}, **options)})


def test_a_column_that_is_not_read_does_not_count():
    content = parquet({"text": ["a b"] * 8000, "unread": repeated(8000, 10**6)})
    assert len(documents({"a.parquet": content})) == 8000


@pytest.fixture
def small_disk(monkeypatch):
    """Scratch folders have 100 MB. Returns the most that one has held."""
    peak = SimpleNamespace(used=0)

    def usage(folder):
        peak.used = max(peak.used, used := _bytes_in(folder))
        return SimpleNamespace(free=10**8 - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    return peak


LINES = gzip.compress(b"aa bb\n" * 10**6)


def test_a_gzip_that_would_fill_the_disk_is_refused_before_it_does(small_disk):
    with pytest.raises(TooLarge, match=r"MB of disk, and 100 MB are free") as refusal:
        prepared({"a.gz": LINES * 1000})
    size = re.search(r"a\.gz holds about ([\d,]+) MB", refusal.value.message)[1]
    assert 5500 < int(size.replace(",", "")) < 6500
    assert small_disk.used < 4e7


def test_a_file_that_is_only_packed_unevenly_is_read(small_disk):
    noise = gzip.compress(random.Random(0).randbytes(3 * 10**6).hex().encode(), 1)
    assert prepared({"a.gz": LINES * 5 + noise}).counts[0] == 5 * 10**6
