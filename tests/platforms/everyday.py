"""`python everyday.py`: what a user does with the library, on any system and with no test tools.

With a server's address and admin key as arguments, it also uses the client and the commands.
"""

import csv
import os
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path
from pydoc_data.topics import topics

import wordkiln

TEXTS = [*topics.values()]


def use_the_library(folder):
    (docs := folder / "文档").mkdir()
    for name, text in [*topics.items()][:30]:
        (docs / f"{name}.md").write_text(f"# {name} café\n\n{text}", "utf-8")
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [[f"{a} {n}", a[-3:]] for a in ("my new card", "a wrong fee") for n in range(40)]
        csv.writer(file).writerows([["text", "label"], *rows])
    with zipfile.ZipFile(folder / "rows.zip", "w") as archive:
        archive.write(folder / "rows.csv", "rows.csv")

    for algorithm in ("word2vec", "fasttext", "glove", "contrastive"):
        model = wordkiln.train(
            TEXTS, algorithm, text={"phrases": {}} if algorithm == "glove" else {}
        )
        for _ in range(2):  # The second replaces the folder that the model was loaded from.
            model.save(folder / "words")
            model = wordkiln.load(folder / "words")
            model.export(folder / "words.txt")
        assert len(model.neighbors("exception", k=3)) == 3
    assert len(wordkiln.load(folder / "words.txt")) == len(model)
    assert wordkiln.train(TEXTS, "tfidf").tfidf(["a loop"])

    index = wordkiln.train(files=docs, algorithm="index")
    assert index.search("assert cafe")[0].id == "assert.md"
    (folder / "index").mkdir()
    index.save(folder / "index")
    index = wordkiln.load(folder / "index").update([{"id": "new", "text": "笔记本电脑"}])
    index.save(folder / "index")
    assert wordkiln.load(folder / "index").search("电脑")[0].id == "new"

    model = wordkiln.train(files=folder / "rows.zip", algorithm="classifier")
    assert model.classify(["the fee"])[0][0].label == "fee"
    assert len(wordkiln.train(files=folder / "rows.csv", algorithm="topics").labels()) == 2
    return model


def use_a_server(folder, model, url, key):
    def command(*arguments):
        variables = os.environ | {"WORDKILN_URL": url, "WORDKILN_ADMIN_KEY": key}
        program = [sys.executable, "-m", "wordkiln", *arguments]
        done = subprocess.run(program, cwd=folder, env=variables, capture_output=True, input=b"")
        return (done.stdout + done.stderr).decode()

    with wordkiln.Client(url, key) as client:
        client.push("pushed", model)
        assert client.model("pushed").classify(["the fee"])[0][0].label == "fee"
    assert "published help@1" in command("index", "help", "文档")
    (folder / "文档" / "assert.md").write_text("# 笔记本电脑", "utf-8")
    command("sync", "help", "文档")
    assert "笔记本电脑" in command("search", "help", "电脑")
    command("pull", "help", "pulled")
    assert wordkiln.load(folder / "pulled").search("电脑")[0].id == "assert.md"
    assert ("Docker or under WSL" in command("migrate")) == (sys.platform == "win32")


def main(*server):
    warnings.simplefilter("error", ResourceWarning)
    with tempfile.TemporaryDirectory() as folder:
        model = use_the_library(Path(folder))
        if server:
            use_a_server(Path(folder), model, *server)
    print("All worked.")


if __name__ == "__main__":
    main(*sys.argv[1:])
