"""The command that chooses texts to label."""

import random
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wordkiln.cli import job_options as options
from wordkiln.cli.classify.commands import from_file
from wordkiln.cli.classify.output import write_rows
from wordkiln.cli.output import JsonFlag, note, print_reply
from wordkiln.cli.server import RefArgument, Url, connect

_MOST_SENT = 20_000


def suggest(
    ref: RefArgument,
    file: Annotated[Path, Argument(metavar="FILE", help="The texts to choose from.")],
    k: Annotated[int, Option("-k", "--k", help="How many to choose.")] = 100,
    field: options.Field = None,
    id_field: Annotated[str | None, Option(help="A field of FILE to copy into the output.")] = None,
    encoding: options.Encoding = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Write the texts most worth labelling as a CSV, whose column `label` you fill in.

    Example: wordkiln suggest tickets tickets.csv -k 100
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        info = model.info()
        read = {"field": options.one_or_many(field), "id_field": id_field}
        batches = from_file(file, read | {"encoding": encoding or "utf-8"}, info)
        rows = [row for texts, origins in batches for row in zip(texts, origins, strict=True)]
        if len(rows) > _MOST_SENT:
            note(f"Note: choosing from {_MOST_SENT:,} random rows of {len(rows):,}.")
            rows = random.Random(0).sample(rows, _MOST_SENT)
        found = model.suggest([text for text, _ in rows], k)
        chosen = [rows[index][1] | {"text": rows[index][0], "label": None} for index, _ in found]
        if "classify" in info["queries"]:
            answers = model.classify([rows[index][0] for index, _ in found])
            for row, answer in zip(chosen, answers, strict=True):
                row["guess"] = "|".join(prediction.label for prediction in answer)
    if as_json:
        print_reply(
            model.ref,
            results=[row | {"score": own.score} for row, own in zip(chosen, found, strict=True)],
        )
    else:
        header = [*(chosen[0] if chosen else ["row", "text", "label"])]
        write_rows(header, ([*row.values()] for row in chosen), sys.stdout.buffer)
