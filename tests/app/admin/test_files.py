import hashlib
from urllib.parse import quote

NAMES = [
    "语料 1.txt",
    "a/b/c.txt",
    "..two..dots",
    "/etc/passwd",
    "'; DROP TABLE files; --",
    "5%?#",
]


def kept(settings, kind):
    return [path.name for path in (settings.data_dir / kind).iterdir()]


def test_a_name_is_only_a_label_on_content_stored_by_its_hash(admin, any_settings):
    content = b"0123456789" * 450_000
    sha256 = hashlib.sha256(content).hexdigest()
    for name in NAMES:
        reply = admin.put(f"/files/{quote(name, safe='')}", content=content).json()
        assert (reply["name"], reply["sha256"], reply["bytes"]) == (name, sha256, len(content))
    assert [file["name"] for file in admin.get("/files").json()["data"]] == sorted(NAMES)
    assert kept(any_settings, "files") == [sha256]
    assert kept(any_settings, "tmp") == []


def test_a_second_upload_replaces_the_first_and_deleting_frees_the_space(admin, any_settings):
    admin.put("/files/a.txt", content=b"first")
    admin.put("/files/a.txt", content=b"")
    assert [file["bytes"] for file in admin.get("/files").json()["data"]] == [0]
    assert admin.delete("/files/a.txt").status_code == 204
    assert admin.delete("/files/a.txt").status_code == 404
    assert kept(any_settings, "files") == []


def test_a_refused_upload_says_why_and_leaves_the_old_file(admin, any_settings):
    before = admin.put("/files/a.txt", content=b"keep me").json()
    too_much = b"x" * 5_000_001
    refusals = [
        (413, "WORDKILN_MAX_UPLOAD_BYTES", admin.put("/files/a.txt", content=too_much)),
        (413, "WORDKILN_MAX_UPLOAD_BYTES", admin.put("/files/a.txt", content=iter([too_much]))),
        (422, "not a form", admin.put("/files/a.txt", files={"file": b"a b"})),
        (422, "name", admin.put("/files/a%00b", content=b"a")),
        (422, "name", admin.put("/files/" + "x" * 256, content=b"a")),
        (422, "name", admin.put("/files/", content=b"a")),
        (401, "key", admin.put("/files/a.txt", content=b"a", headers={"Authorization": ""})),
    ]
    for status, cause, reply in refusals:
        assert reply.status_code == status
        assert cause in reply.json()["error"]["message"]
    assert admin.get("/files").json()["data"] == [before]
    assert kept(any_settings, "tmp") == []
