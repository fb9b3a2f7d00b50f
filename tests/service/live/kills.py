"""Killing writers and mergers at random moments, and checking every acknowledged write.

Run `python -m tests.service.live.kills FOLDER KILLS [DATABASE_URL]`. Each server is a fork of this
process, which has its kernels loaded, so hundreds of kills take minutes.
"""

import asyncio
import json
import os
import random
import signal
import sys
import time
from itertools import count
from pathlib import Path

import wordkiln
from app.serving import merger
from tests.harness.machine import settings_for
from tests.harness.publishing import publish
from tests.search.samples import zipf_texts
from tests.service.live.site import MODEL, serving
from wordkiln.service import live
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.writes import expire_writes
from wordkiln.service.maintenance.site import open_site
from wordkiln.service.maintenance.verification import verify_all

WRITERS, SERVERS, IDS = 3, 2, 40


def run(folder, kills, database_url=None):
    settings, draw = settings_for(folder / "data", database_url=database_url), random.Random(0)
    texts = dict(enumerate(zipf_texts(300, 0)))
    index = wordkiln.train(texts.values(), "index", ids=[*texts], params={"dim": 8})
    index.update([{"id": 0, "text": "warm"}])._kind.warm_up()
    publish(settings, index.save(folder / "index"), MODEL)
    merger._BACKLOG, live._LOCK_SECONDS = 30_000, 0.2
    held, outcome = {str(id_): text for id_, text in texts.items()}, {"writes": 0, "in_merges": 0}
    for turn in range(kills // SERVERS):
        logs = [folder / f"{server}.log" for server in range(SERVERS)]
        children = [_fork(settings, log, turn) for log in logs]
        while not all(log.read_text() for log in logs):
            time.sleep(0.002)
        for child in draw.sample(children, SERVERS):
            time.sleep(draw.random() * 0.25)
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL, "a server failed by itself"
        found = asyncio.run(_texts(settings))
        for line in (line for log in logs for line in log.read_text().splitlines()):
            state, id_, text = json.loads(line)
            outcome["writes"] += state == "done"
            # A write that was not acknowledged may have been kept, and it is its id's last.
            if state == "done" or found.get(id_) == text:
                held[id_] = text
        held = {id_: text for id_, text in held.items() if text is not None}
        assert found == held
        with open_site(settings) as site:
            outcome["in_merges"] += len(site.store.scratch.clear_abandoned())
            expire_writes(site.database, 0)
            collect_garbage(*site)
    with open_site(settings) as site:
        assert [finding.problem for finding in verify_all(*site) if finding.problem] == []
    return outcome


async def _texts(settings):
    async with serving(settings) as server:
        return await server.texts()


def _fork(settings, log, turn):
    log.write_text("")
    if child := os.fork():
        return child
    try:
        asyncio.run(_serve(settings, log, turn))
    finally:
        os._exit(1)


async def _serve(settings, log, turn):
    file = os.open(log, os.O_WRONLY)

    async def write(server, name):
        draw = random.Random(f"{name} {turn}")
        for step in count():
            id_ = f"{name}-{draw.randrange(IDS)}"
            text = None if draw.random() < 0.3 else f"turn {turn} step {step}"
            os.write(file, json.dumps(["sent", id_, text]).encode() + b"\n")
            await (server.write({id_: text}) if text else server.write({}, [id_]))
            os.write(file, json.dumps(["done", id_, text]).encode() + b"\n")

    async with serving(settings) as server:
        await asyncio.gather(*(write(server, f"{log.stem}.{at}") for at in range(WRITERS)))


if __name__ == "__main__":
    print(json.dumps(run(Path(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])))
