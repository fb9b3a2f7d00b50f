"""Running the trainer's text stages on files given as strings or bytes."""

import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from wordkiln.core.context import JobContext, Monitor, Source
from wordkiln.readers import decoding
from wordkiln.registry import JOB_SPEC
from wordkiln.text.streams import DOCUMENT_END
from wordkiln.tfidf.train import build as tfidf
from wordkiln.tfidf.weights import SparseModel
from wordkiln.training.corpus import reading
from wordkiln.training.corpus.prepare import prepare_corpus
from wordkiln.training.corpus.reading import BlockReader


@contextmanager
def uploaded(files, algorithm="word2vec", monitor=None, **fields):
    """A job and its context. `files` maps names to contents, or is one file's content."""
    files = files if isinstance(files, dict) else {"corpus.txt": files}
    with tempfile.TemporaryDirectory() as folder:
        sources = {name: Source(name, Path(folder, str(at))) for at, name in enumerate(files)}
        for name, content in files.items():
            sources[name].path.write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        if fields.get("read", {}).get("label_field"):
            algorithm = "classifier"
        job = {"model": "m", "algorithm": algorithm, "files": list(files), **fields}
        yield JOB_SPEC.validate_python(job), JobContext(sources, Path(folder), monitor or Monitor())


@contextmanager
def small_blocks(chars):
    """Shrink chunks and blocks, so that a small text crosses many of their boundaries."""
    with patch.object(reading, "BLOCK_CHARS", chars), patch.object(decoding, "_CHUNK_BYTES", 7):
        yield


def documents(files, monitor=None, **read):
    with uploaded(files, monitor=monitor, read=read) as (job, context):
        text = "".join(BlockReader(job, context))
    return [document for document in text.split(DOCUMENT_END) if document.strip()]


def prepared(files, *, text=None, read=None, monitor=None, **options):
    options = {"min_count": 1, "max_vocab": None, "threads": 2} | options
    with uploaded(files, monitor=monitor, text=text or {}, read=read or {}) as (job, context):
        corpus = prepare_corpus(job, context, **options)
        return replace(corpus, ids=np.array(corpus.ids))


def spelled(corpus):
    """The documents of a prepared corpus, as lists of words."""
    ends = np.flatnonzero(corpus.ids == -1) + 1
    return [[corpus.words[i] for i in ids[:-1]] for ids in np.split(corpus.ids, ends)[:-1]]


def fitted(files, *, text=None, read=None, monitor=None, **params):
    fields = {"text": text or {}, "read": read or {}, "params": params}
    with uploaded(files, "tfidf", monitor, **fields) as (job, context):
        return SparseModel(job.text, job.params, tfidf.build(job, context).arrays)
