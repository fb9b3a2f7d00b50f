"""Schemathesis hooks that replace most generated names with stored ones, which routes can find."""

import random
from urllib.parse import quote

import schemathesis

from tests.harness.admin import AdminClient

FILE_FIELDS = {"files", "teacher", "queries", "qrels"}
FILE_FIELDS |= {"analogies", "pairs", "sentence_pairs", "labelled"}
REF_FIELDS = {"base", "align_to"}
REFS = ["wiki", "wiki@2", "terms"]
# What the other routes need is never deleted.
SPARES = {"wiki": "spare", "terms": "spare", "a.txt": "spare.txt"}

chance = random.Random(0)


@schemathesis.hook
def before_call(context, case, kwargs):
    given, path = case.path_parameters, case.path
    with AdminClient(case.operation.schema.get_base_url()) as client:
        if chance.random() < 0.8:
            case.body = with_stored_names(case.body)
            given.update(stored_in_path(case, client))
            if path.endswith("/evaluations") and chance.random() < 0.5:
                case.body = with_one_task(case.body)
            if path.endswith("/documents") and chance.random() < 0.5:
                case.body = {"documents": [{"id": "new", "text": "a queen"}]}
        if case.method == "DELETE" and path.endswith("{name}"):
            given["name"] = SPARES.get(str(given["name"]), given["name"])
        if path.endswith("/events"):  # No trainer runs, so only this ends the stream.
            client.post(f"/v1/admin/jobs/{quote(str(given['id']), safe='')}/cancel")


def stored_in_path(case, client):
    path = case.path
    if "{id}" in path:
        jobs = client.get("/v1/admin/jobs").json()["data"]
        known = [job["id"] for job in jobs]
        return {} if case.path_parameters["id"] in known else {"id": chance.choice(known)}
    if "{ref}" in path:
        return {"ref": chance.choice(REFS)}
    if path.endswith(("/documents", "/file-hashes")):
        return {"name": "help"}
    if path.endswith("{number}"):
        return {"name": "wiki", "number": chance.choice([1, 3])}
    if path.endswith("/models/{name}"):
        return {"name": "spare"}
    if path.endswith("{alias}"):
        return {"name": "wiki"} | ({"alias": "staging"} if chance.random() < 0.5 else {})
    if "/models/" in path:
        return {"name": "wiki"}
    return {"name": "spare.txt"} if case.method == "DELETE" and chance.random() < 0.5 else {}


def with_one_task(body):
    """Few made-up evaluations name a file, and only for tasks that suit the version."""
    kept = body.keys() & {"top_words", "ignore_case"} if isinstance(body, dict) else ()
    return {name: body[name] for name in kept} | {"sentence_pairs": ["a.txt"]}


def with_stored_names(value, field=None):
    match value:
        case dict():
            return {name: with_stored_names(part, name) for name, part in value.items()}
        case list():
            return [with_stored_names(item, field) for item in value]
        case str() if field in FILE_FIELDS:
            return "a.txt"
        case str() if field in REF_FIELDS:
            return chance.choice(REFS)
        case int() if field == "version":
            return chance.choice([1, 2])
    return value
