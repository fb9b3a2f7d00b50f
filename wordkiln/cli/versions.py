"""The commands that list, compare, promote, export and locate versions."""

from datetime import datetime
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wordkiln.cli.classify.output import print_label_changes
from wordkiln.cli.output import JsonFlag, note, print_json, print_table, say
from wordkiln.cli.search.output import print_query_changes
from wordkiln.cli.server import RefArgument, Url, connect
from wordkiln.cli.service.commands import read_settings
from wordkiln.core.export_formats import ExportFormat, format_for
from wordkiln.errors import InvalidInput

_WORDS_SHOWN = 8


def models(
    model: Annotated[
        str | None, Argument(metavar="MODEL", help="List this model's versions instead.")
    ] = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the models, or the versions of one.

    Example: wordkiln models wiki
    """
    with connect(url) as client:
        found = client.models() if model is None else client.versions(model)
    if as_json:
        print_json({"data": found})
    elif not found:
        say("There are no models yet. `wordkiln train MODEL FILE` makes one.")
    elif model is None:
        headers = ["Model", "Algorithm", "Words", "Dim", "Versions", "Aliases"]
        print_table(headers, map(_model_row, found))
    else:
        headers = ["Version", "Algorithm", "Words", "Dim", "Made", "Parent", "Aliases"]
        print_table(headers, map(_version_row, found))


def promote(
    ref: Annotated[str, Argument(metavar="MODEL", help="wiki@3 or wiki@staging.")],
    version: Annotated[
        int | None, Argument(metavar="VERSION", help="The number, if MODEL has no @.")
    ] = None,
    alias: Annotated[str, Option(help="The alias to move.")] = "live",
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Point an alias at a version. An older version rolls it back.

    Example: wordkiln promote wiki@2
    """
    model, _, target = ref.partition("@")
    if bool(target) == (version is not None):
        raise InvalidInput(f"Name one version, as in `wordkiln promote {model}@2`.")
    with connect(url) as client:
        if version is None:
            version = client.model(ref).info()["version"]
        move = client.promote(model, version, alias)
    if as_json:
        print_json(move)
    else:
        before = f" It was version {move['previous']}." if move["previous"] else ""
        say(f"{model}@{alias} is now version {move['version']}.{before}")


def compare(
    old: Annotated[str, Argument(metavar="OLD", help="The version to compare from.")],
    new: Annotated[str, Argument(metavar="NEW", help="The version to compare it with.")],
    limit: Annotated[int, Option(help="How many of the words that moved most to list.")] = 10,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Show what changed between two versions: words, neighbours and scores.

    Example: wordkiln compare wiki@1 wiki@2
    """
    with connect(url) as client:
        changes = client.model(new).compare(old, limit=limit)
    if as_json:
        print_json(changes)
    else:
        _print_changes(changes)


def export(
    ref: RefArgument,
    destination: Annotated[
        str, Argument(metavar="FILE", help="The file to write, or the folder for it.")
    ] = ".",
    format: Annotated[
        ExportFormat | None,
        Option(
            metavar="NAME",
            help="word2vec-text, word2vec-binary, glove, fasttext, npz, projector, synonyms, "
            "pgvector, parquet or wordkiln. Default: by FILE's ending (.bin, .npz, .zip, .sql, "
            ".parquet, .tar), or else word2vec-text.",
        ),
    ] = None,
    limit: Annotated[int | None, Option(help="Only this many words, from the top.")] = None,
    spaces: Annotated[
        Literal["error", "underscore"], Option(help="For a word that the format cannot hold.")
    ] = "error",
    threshold: Annotated[float | None, Option(help="For synonyms: the least cosine.")] = None,
    count: Annotated[int | None, Option(help="For synonyms: the most that a word gets.")] = None,
    table: Annotated[str | None, Option(help="For pgvector: the table to create.")] = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Save a version's vectors as a file that other tools load.

    Example: wordkiln export wiki wiki.bin --format word2vec-binary
    """
    format = format or format_for(destination)
    with connect(url) as client:
        model = client.model(ref).pin()
        options = {"threshold": threshold, "count": count, "table": table}
        path = model.export(destination, format, limit=limit, spaces=spaces, **options)
    if as_json:
        print_json({"ref": model.ref, "format": format, "path": str(path)})
    else:
        note(f"Saved {model.ref} as {path}, in the {format} format.")


def locate(ref: RefArgument) -> None:
    """Print the folder that holds a version, for wordkiln.load(). Needs no server.

    Example: wordkiln locate wiki@2
    """
    from wordkiln.core.refs import Ref
    from wordkiln.service.db.registry import Registry
    from wordkiln.service.maintenance.site import open_site

    with open_site(read_settings(), create=False) as (database, store):
        record = Registry(database).listing().resolve(Ref.parse(ref))
        print(store.fetch_version(record.key))


def _model_row(model: dict[str, Any]) -> list[Any]:
    aliases = ", ".join(f"{alias}={number}" for alias, number in model["aliases"].items())
    return [model["id"], *_shape(model), len(model["versions"]), aliases or None]


def _version_row(version: dict[str, Any]) -> list[Any]:
    ref = "{model}@{version}".format_map(version)
    made = f"{datetime.fromtimestamp(version['created']):%Y-%m-%d %H:%M}"
    return [ref, *_shape(version), made, version["parent"], ", ".join(version["aliases"]) or None]


def _shape(version: dict[str, Any]) -> list[Any]:
    return [version["algorithm"], version["vocab_size"], version["dim"]]


def _print_changes(changes: dict[str, Any]) -> None:
    words = changes["words"]
    old, new = ("{model}@{version}".format_map(side) for side in (changes["to"], changes))
    if words:
        say(f"From {old} to {new}: {words['shared']:,} words are in both.")
    elif (cosine := changes["mean_cosine"]) is not None:
        say(f"From {old} to {new}: a text's two vectors have a mean cosine of {cosine:.3f}.")
    else:
        say(f"From {old} to {new}: only their metrics can be compared.")
    for kind in ("added", "lost") if words else ():
        if words[kind]:
            more = ", ..." if words[kind] > _WORDS_SHOWN else ""
            examples = ", ".join(words[f"{kind}_words"][:_WORDS_SHOWN])
            say(f"{words[kind]:,} {kind}: {examples}{more}")
    if changes["neighbors"]:
        say(
            "Of their {k} nearest neighbours, {overlap:.0%} are the same.".format_map(
                changes["neighbors"]
            )
        )
    if changes["moved"]:
        print()
        print_table(
            ["Moved most", "Overlap", "Neighbours before", "Neighbours after"],
            (
                [
                    word["word"],
                    word["overlap"],
                    *(" ".join(word[side][:3]) for side in ("before", "after")),
                ]
                for word in changes["moved"]
            ),
        )
    if changes.get("labels"):
        print_label_changes(changes["labels"])
    for queries in changes.get("queries", []):
        print_query_changes(queries)
    if changes["metrics"]:
        print()
        columns = ["metric", "before", "after", "change"]
        rows = ([metric[name] for name in columns] for metric in changes["metrics"])
        print_table([name.capitalize() for name in columns], rows)
    if changes["redacted"]:
        note("Note: files' names and judged queries are shown only with WORDKILN_ADMIN_KEY.")
