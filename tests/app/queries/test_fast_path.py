"""The fast path answers as FastAPI would, and hides nothing from middleware or dependencies."""

import pytest
from fastapi import APIRouter, Depends, FastAPI, HTTPException
from fastapi.testclient import TestClient

from app import main
from app.fast_path.queries import FastQueries
from app.fast_path.stack import LeanFastAPI
from app.queries import routes
from tests.harness.machine import settings_for
from tests.harness.publishing import publish

QUERIES = [
    ("GET", "/v1/models/wiki/vectors?word=king&word=km%2Fh&missing=null", None),
    ("GET", "/v1/models/wiki/vectors?word=kingg", None),
    ("GET", "/v1/models/wiki/neighbors?word=king&k=10001", None),
    ("GET", "/v1/models/wiki/analogy?positive=king&negative=man", None),
    ("POST", "/v1/models/wiki/similarity", {"pairs": [["king", {"text": "a man"}]]}),
    ("POST", "/v1/models/wiki/embed", {"texts": ["king"], "size": 3}),
    ("POST", "/v1/embeddings", {"model": "wiki", "input": "king"}),
]


@pytest.fixture
def create(versions, tmp_path):
    settings = settings_for(tmp_path, public=True)
    publish(settings, versions["wiki"].folder, "wiki")
    return lambda: main.create_app(settings)


def test_the_fast_path_answers_as_fastapi_does(create):
    plain = create()
    plain.user_middleware = [each for each in plain.user_middleware if each.cls is not FastQueries]
    with TestClient(create()) as fast, TestClient(plain) as slow:
        for method, path, body in QUERIES:
            ours, theirs = (client.request(method, path, json=body) for client in (fast, slow))
            assert (ours.status_code, ours.json()) == (theirs.status_code, theirs.json())


def layers(stack):
    return [type(stack).__name__, *layers(stack.app)] if not hasattr(stack, "routes") else []


def test_our_stack_lacks_only_the_layers_of_fastapi_that_we_replace():
    """If FastAPI gains a layer, decide whether `app.fast_path.stack` needs it too."""
    replaced = ["ServerErrorMiddleware", "ExceptionTelemetryMiddleware", "AppBodyLimitMiddleware"]
    ours, theirs = (app.build_middleware_stack() for app in (LeanFastAPI(), FastAPI()))
    assert replaced + layers(ours) == layers(theirs)


def test_added_middleware_sees_a_query(create):
    app, seen = create(), []

    @app.middleware("http")
    async def note(request, call_next):
        seen.append(request.url.path)
        return await call_next(request)

    with TestClient(app) as client:
        assert client.get("/v1/models/wiki/vectors?word=king").is_success
    assert seen == ["/v1/models/wiki/vectors"]


def test_a_dependency_guards_a_query(create, monkeypatch):
    def refuse():
        raise HTTPException(403)

    guarded = APIRouter()
    guarded.include_router(routes.router, dependencies=[Depends(refuse)])
    monkeypatch.setattr(routes, "router", guarded)
    with TestClient(create()) as client:
        assert client.get("/v1/models/wiki/vectors?word=king").status_code == 403
        assert client.get("/openapi.json").is_success
