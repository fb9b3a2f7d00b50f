"""An alias that is moved by hand while a job builds on it."""

import json

import pytest

from tests.harness.publishing import queue, upload
from trainer.job.attempt import Attempt
from wordkiln.core.refs import Ref
from wordkiln.model import Model
from wordkiln.service.db.aliases import Aliases
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.leases import Leases
from wordkiln.service.db.registry import Registry


@pytest.fixture
def faq(any_site, any_settings):
    return Faq(any_site, any_settings)


class Faq:
    def __init__(self, site, settings):
        self.site, self.settings = site, settings
        self.leases, self.aliases = Leases(site.database, settings), Aliases(site.database)

    def add(self, id_, **job):
        upload(self.site, f"{id_}.jsonl", json.dumps({"id": id_, "text": "words"}).encode())
        job |= {"model": "faq", "algorithm": "index", "params": {"vectors": None}}
        job["read"] = {"id_field": "id"}
        return queue(self.site, files=[f"{id_}.jsonl"], **job).id

    def run(self):
        lease = self.leases.claim()
        with self.site.store.scratch.folder(str(lease)):
            Attempt(self.settings, *self.site, lease).run()
        self.leases.take_back(lease, None)
        return Jobs(self.site.database).get(lease.job_id)

    def ids(self):
        live = Registry(self.site.database).listing().resolve(Ref.parse("faq"))
        model = Model(self.site.store.open_verified(live.key, live.name))
        return {each.id for each in model.documents().data}


def test_a_job_runs_again_on_the_version_that_was_promoted_meanwhile(faq, monkeypatch):
    for id_ in "ab":
        faq.add(id_)
        faq.run()
    faq.add("c", base="faq")
    put_version = faq.site.store.put_version

    def roll_back_first(*arguments):
        faq.aliases.set("faq", "live", 1)
        put_version(*arguments)

    monkeypatch.setattr(faq.site.store, "put_version", roll_back_first)
    assert (faq.run().state, faq.ids()) == ("queued", {"a"})
    job = faq.run()
    assert (job.state, job.version, faq.ids()) == ("succeeded", 3, {"a", "c"})


def test_a_base_that_is_named_by_number_stays_that_version(faq):
    faq.add("a")
    faq.run()
    faq.add("b", base="faq")
    faq.add("c", base="faq@1")
    faq.run(), faq.run()
    assert faq.ids() == {"a", "c"}


def test_a_job_whose_alias_was_deleted_fails_and_says_so(faq):
    faq.add("a")
    faq.run()
    faq.add("b", base="faq")
    faq.aliases.delete("faq", "live")
    assert "base is faq@live, which points at no version now" in faq.run().error
