"""Writes, merges, rollbacks, restarts and pruning, against a plain dictionary."""

import asyncio
import json
import random
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import func, select, update

import wordkiln
from app.serving import writer
from tests.harness.programs import ROOT
from tests.harness.publishing import publish
from tests.search.samples import zipf_texts
from tests.service.live.site import MODEL, serving
from wordkiln.core.refs import Ref
from wordkiln.errors import NotFound, Overloaded
from wordkiln.search.writing.segments import MergePolicy
from wordkiln.service.db.aliases import Aliases
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.tables import writes
from wordkiln.service.db.writes import expire_writes
from wordkiln.service.maintenance.retention import Retention, prune
from wordkiln.service.maintenance.verification import verify_all

TEXTS = {str(at): text for at, text in enumerate(zipf_texts(300, 0))}
LIVE = Ref(MODEL, "live")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    index = wordkiln.train(TEXTS.values(), "index", ids=[*TEXTS], params={"dim": 8})
    return index.save(tmp_path_factory.mktemp("live") / "index")


@pytest.fixture
def settings(any_settings, saved):
    publish(any_settings, saved, MODEL)
    return any_settings


async def any_steps(settings, draw):
    states, live, texts = {1: TEXTS}, 1, iter(zipf_texts(3000, 1))
    async with AsyncExitStack() as stack:
        servers = [await stack.enter_async_context(serving(settings)) for _ in range(2)]
        for _ in range(120):
            server, step = draw.choice(servers), draw.random()
            if step < 0.7:
                named = [str(id_) for id_ in draw.sample(range(400), draw.choice([1, 3, 30]))]
                remove = [id_ for id_ in named if draw.random() < 0.4]
                written = {id_: next(texts) for id_ in named if id_ not in remove}
                before = states[live]
                live, counts = await server.write(written, remove)
                states[live] = {i: t for i, t in before.items() if i not in remove} | written
                replaced = len(written.keys() & before)
                assert counts == (len(written) - replaced, replaced, len(before.keys() & remove))
            elif step < 0.8:
                server.merger._start(LIVE, MergePolicy(everything=draw.random() < 0.3))
            elif step < 0.88:
                Aliases(server.site.database).set(MODEL, "live", live := draw.choice([*states]))
            elif step < 0.94:
                servers[draw.randrange(2)] = await stack.enter_async_context(serving(settings))
            else:
                expire_writes(server.site.database, 0)
                collect_garbage(*server.site)
                left = server.catalog._registry.with_superseded(MODEL).versions_of(MODEL)
                assert {1, live} <= left.keys()
                states = {number: states[number] for number in left}
            number = draw.choice([*states])
            assert await draw.choice(servers).texts() == states[live]
            assert await draw.choice(servers).texts(number) == states[number]
        assert [finding.problem for finding in verify_all(*server.site) if finding.problem] == []


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_steps_agrees_with_a_dictionary(settings, seed):
    asyncio.run(any_steps(settings, random.Random(seed)))


def test_writes_that_arrive_together_share_a_commit(settings):
    async def steps():
        async with serving(settings) as server:
            done = await asyncio.gather(*(server.write({"new": f"text {at}"}) for at in range(9)))
            assert len({version for version, _ in done}) <= 3
            assert [counts for _, counts in done] == [(1, 0, 0)] + [(0, 1, 0)] * 8
            assert (await server.texts())["new"] == "text 8"

    asyncio.run(steps())


def test_a_writer_that_outruns_merging_is_refused_until_a_merge_ends(settings, monkeypatch):
    monkeypatch.setattr(writer, "MAX_BACKLOG", 1)

    async def steps():
        async with serving(settings) as server:
            await server.write({"a": "first"})
            with pytest.raises(Overloaded, match="outrunning"):
                await server.write({"b": "second"})
            server.merger._start(LIVE, MergePolicy())
            await server.merger._running[LIVE]
            assert await server.write({"b": "second"}) == (3, (1, 0, 0))

    asyncio.run(steps())


def test_pruning_takes_only_what_writes_made_and_replaced(settings):
    async def steps():
        async with serving(settings) as server:
            for at in range(4):
                await server.write({"new": f"text {at}"})
            Aliases(server.site.database).set(MODEL, "staging", 3)
            assert expire_writes(server.site.database, 60) == 0
            assert expire_writes(server.site.database, 0) == 2
            collect_garbage(*server.site)
            assert [(await server.texts(n)).get("new") for n in (1, 3, 5)] == [
                None,
                "text 1",
                "text 3",
            ]
            with pytest.raises(NotFound):
                await server.texts(2)
            prune(*server.site, Retention(keep=0), dry_run=False)
            assert [(await server.texts(n))["new"] for n in (3, 5)] == ["text 1", "text 3"]
            with server.site.database.reading() as connection:
                assert connection.scalar(select(func.count()).select_from(writes)) == 0

    asyncio.run(steps())


def test_verify_finds_a_damaged_write(settings):
    async def steps():
        async with serving(settings) as server:
            await server.write({"a": "first"})
            with server.site.database.writing() as connection:
                content = connection.scalar(select(writes.c.content))
                connection.execute(
                    update(writes).values(content=content.replace(b"first", b"fyrst"))
                )
            return [finding.problem for finding in verify_all(*server.site)]

    sound, damaged = asyncio.run(steps())
    assert (sound, "pages@2 is damaged" in damaged) == (None, True)


def test_every_acknowledged_write_outlives_a_kill(any_settings, tmp_path):
    arguments = [tmp_path, "10", *filter(None, [any_settings.database_url])]
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.service.live.kills", *arguments], cwd=ROOT
    )
    assert json.loads(printed)["writes"] > 0
