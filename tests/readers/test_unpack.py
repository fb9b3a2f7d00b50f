import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import pytest
from xopen import zstd

from tests.readers.uploads import documents, uploaded
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.unpack import members
from wordkiln.runtime.paths import find_files

TEXT = b"one two\nthree\n"


def zipped(files):
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()


def tarred(files, form=tarfile.PAX_FORMAT):
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w", format=form) as archive:
            for name, content in files.items():
                content = content.encode() if isinstance(content, str) else content
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        return buffer.getvalue()


def zstd_compress(content):
    """With a checksum, as the `zstd` command writes."""
    return zstd.compress(content, options={zstd.CompressionParameter.checksum_flag: 1})


STREAMS = [gzip.compress, bz2.compress, lzma.compress, zstd_compress]
PACKERS = [
    *STREAMS,
    lambda content: zipped({"a.txt": content}),
    lambda content: gzip.compress(tarred({"a.txt": content})),
]


@pytest.mark.parametrize("pack", [bytes, *PACKERS])
@pytest.mark.parametrize("name", ["corpus", "corpus.txt.gz"])
def test_compression_is_known_by_content_not_by_name(pack, name):
    assert documents({name: pack(TEXT)}) == ["one two", "three"]


@pytest.mark.parametrize("pack", STREAMS)
def test_streams_joined_end_to_end_are_all_read(pack):
    assert documents(pack(b"one\n") + pack(b"two\n")) == ["one", "two"]


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-30], lambda data: data[:200] + bytes(50) + data[250:]]
)
def test_damage_is_an_error_that_names_the_file(pack, spoil):
    packed = pack(random.Random(1).randbytes(3000).hex().encode())
    with pytest.raises(InvalidInput, match=r"^corpus\.txt.* damaged"):
        documents(spoil(packed))


@pytest.mark.parametrize(
    "pack", [*PACKERS, lambda content: zipped(dict.fromkeys("ab", content[:600]))]
)
def test_an_upload_may_unpack_to_only_so_much(pack):
    with uploaded(pack(b"a" * 10_000)) as (_, context), pytest.raises(TooLarge, match="1,000"):
        [member.stream.read() for member in members(context.sources["corpus.txt"], None, 1000)]


def test_a_zips_files_come_by_name_each_in_its_own_format_without_litter():
    files = {
        "b/two.jsonl.gz": gzip.compress(b'{"text": "two"}'),
        "a.txt": "one",
        "c.CSV": "text\nthree",
        "d.gz": "four",
        "b/": "",
        "__MACOSX/._a.txt": b"\0\5",
        "b/.DS_Store": b"\0",
        "Thumbs.db": b"\0",
    }
    assert documents({"all.zip": zipped(files)}) == ["one", "two", "three", "four"]


@pytest.mark.parametrize("pattern", ["*.txt", "*.TXT", "docs/*", "a[1].txt"])
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_member_chooses_among_an_archives_files(pack, pattern):
    upload = pack({"docs/a[1].txt": "one", "notes.md": "two"})
    assert documents(upload, member=pattern) == ["one"]


@pytest.mark.parametrize(
    ("files", "read", "message"),
    [
        ({"a.txt": "one"}, {"member": "*.csv"}, r"read\.member.*a\.txt"),
        ({}, {}, "no files"),
        ({"[Content_Types].xml": "<a/>"}, {}, r"all\.zip: not text"),
        ({"logo.png": b"\x89PNG"}, {}, r"all\.zip/logo\.png: not text"),
    ],
)
def test_a_zip_with_no_text_to_read_says_why(files, read, message):
    with pytest.raises(InvalidInput, match=message):
        documents({"all.zip": zipped(files)}, **read)


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
@pytest.mark.parametrize("pack", [bytes, *STREAMS])
def test_a_tars_files_come_in_its_order_each_in_its_own_format(pack, form):
    files = {"./语料/b.jsonl.gz": gzip.compress(b'{"text": "one"}'), "a.gz": "two", "empty": ""}
    assert documents({"all.tgz": pack(tarred(files, form))}) == ["one", "two"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:1024],
        lambda data: data[:1100],
        lambda data: data[:1540],
        lambda data: data[:1030] + b"x" + data[1031:],
        lambda data: data + data,
    ],
)
def test_a_tar_never_ends_early_in_silence(spoil):
    with pytest.raises(InvalidInput, match="damaged"):
        documents(spoil(tarred({"a.txt": "one", "b.txt": "two words"})))


NOT_TEXT = {
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0",
    "photo.txt": b"\xff\xd8\xff\xe0",
    "paper.rtf": b"{\\rtf1 all ASCII",
    "icon.svg": b"<svg/>",
    "book.epub": zipped({"mimetype": "<a/>"}),
    "cache.npy": b"\x93NUMPY\x01\0v\0",
    "sub/.DS_Store": b"\0\0\0\1Bud1",
}


@pytest.mark.parametrize("pack", [dict, zipped, tarred])
def test_files_that_are_not_text_are_skipped_and_listed(pack):
    files = {"a.txt": "one", **NOT_TEXT, "z": "two"}
    monitor = Monitor()
    assert documents(pack(files), monitor) == ["one", "two"]
    [warning] = monitor.warnings
    assert warning.startswith("Skipped 7 file")
    assert all(name in warning for name in NOT_TEXT)


@pytest.mark.parametrize(
    ("name", "encoding"), [("b.txt", "utf-16-le"), ("b", "utf-16"), ("b", "gbk")]
)
def test_text_in_another_encoding_is_refused_and_not_skipped(name, encoding):
    with pytest.raises(InvalidInput, match=r"read\.encoding"):
        documents({"a.txt": "one", name: "two 狗们".encode(encoding)})


def test_a_folders_hidden_files_are_left_out_and_listed(tmp_path, caplog):
    for name in ("a.txt", ".DS_Store"):
        (tmp_path / name).write_text("one")
    assert find_files(tmp_path) == [tmp_path / "a.txt"]
    assert ".DS_Store" in caplog.text
