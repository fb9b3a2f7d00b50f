from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from tests.harness.publishing import publish_blank
from wordkiln.core.refs import Ref
from wordkiln.errors import InvalidInput, NotFound
from wordkiln.service.db import tables
from wordkiln.service.db.aliases import Aliases
from wordkiln.service.db.registry import Registry
from wordkiln.service.db.versions import Versions


def test_a_ref_is_a_number_an_alias_or_live():
    refs = [Ref.parse(text) for text in ("wiki", "wiki@3", "w.1@3a")]
    assert refs == [("wiki", "live"), ("wiki", 3), ("w.1", "3a")]


@pytest.mark.parametrize("text", ["", "@3", "wiki@", "a@b@c", "../x", "wiki\n", "wiki@٣"])
def test_a_malformed_ref_is_refused(text):
    with pytest.raises(InvalidInput):
        Ref.parse(text)


def test_versions_published_together_get_different_numbers(any_site, any_settings):
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(lambda _: publish_blank(any_settings, "wiki"), range(8)))
    assert sorted(numbers) == list(range(1, 9))


def test_a_number_is_not_reused_even_after_the_model_is_deleted(any_site, any_settings):
    publish_blank(any_settings, "wiki")
    Versions(any_site.database).delete_model("wiki")
    assert Registry(any_site.database).listing().versions == {}
    assert publish_blank(any_settings, "wiki") == 2


def test_the_generation_grows_with_each_change_and_only_then(any_site, any_settings):
    registry, aliases = Registry(any_site.database), Aliases(any_site.database)

    def changes(step, *arguments):
        before = registry.generation()
        step(*arguments)
        return registry.generation() > before

    assert changes(publish_blank, any_settings, "wiki", None)
    assert changes(aliases.set, "wiki", "live", 1)
    assert not changes(aliases.set, "wiki", "live", 1)
    assert changes(aliases.delete, "wiki", "live")
    assert changes(Versions(any_site.database).delete, "wiki", 1)


def test_the_listing_has_the_versions_that_an_alias_left_latest_first(any_site, any_settings):
    for _ in range(4):
        publish_blank(any_settings, "wiki")
    for number in (1, 4):
        Aliases(any_site.database).set("wiki", "live", number)
    Versions(any_site.database).delete("wiki", 3)
    assert Registry(any_site.database).listing().previous == {"wiki": {"live": [1, 4, 2]}}


def test_a_missing_alias_or_version_is_named_with_what_exists(any_site, any_settings):
    publish_blank(any_settings, "wiki", "staging")
    listing = Registry(any_site.database).listing()
    with pytest.raises(NotFound, match=r"no alias live\. Try wiki@staging, wiki@1"):
        listing.resolve(Ref.parse("wiki"))
    with pytest.raises(NotFound, match="no version 7"):
        listing.resolve(Ref.parse("wiki@7"))


def test_a_manifest_from_a_newer_release_does_not_break_the_listing(any_site, any_settings):
    publish_blank(any_settings, "wiki")
    with any_site.database.writing() as connection:
        connection.execute(update(tables.versions).values(manifest={"format_version": 99}))
    version = Registry(any_site.database).listing().resolve(Ref.parse("wiki"))
    assert version.manifest.format_version == 99
