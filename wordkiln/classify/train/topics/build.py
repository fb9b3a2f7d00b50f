"""The algorithm `topics`: finding labels for rows, and training a classifier on them."""

from dataclasses import replace

import numpy as np

from wordkiln.classify.model import TrainedClassifier
from wordkiln.classify.predicting import score_in_parts
from wordkiln.classify.results import MapPoint
from wordkiln.classify.rows import (
    DISCOVERED,
    FIRST,
    quoted,
    read_json,
    store_json,
    stored_documents,
)
from wordkiln.classify.spec import TopicsJob
from wordkiln.classify.train.build import learn, with_base
from wordkiln.classify.train.describing import describe
from wordkiln.classify.train.encoding import RowEncoder
from wordkiln.classify.train.examples import Rows, read_rows, store_documents
from wordkiln.classify.train.kernels.layout import lay_out
from wordkiln.classify.train.terms import Terms
from wordkiln.classify.train.topics.clustering import Clustering, cluster
from wordkiln.classify.train.topics.graph import nearest_rows
from wordkiln.classify.train.topics.naming import inherited_names, name_topics
from wordkiln.core.context import Built, JobContext
from wordkiln.errors import InvalidInput
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.copies import table_encoder

MAP_POINTS = 2000
_MAP_NEIGHBORS, _COMPARED = 10, 20_000


def build(job: TopicsJob, context: JobContext) -> Built:
    rows, base = read_rows(job, context, needs_labels=False) if job.files else Rows(), context.base
    if not job.read.label_field:  # A plain file's folder is no label here.
        rows.labels = [()] * len(rows.labels)
    rows.kinds = [FIRST if own else DISCOVERED for own in rows.labels]
    is_update = base and all(rows.labels) and (rows.labels or job.params.rename)
    metrics = with_base(rows, job, context, multi_label=False)
    if base and is_update and "topics" not in job.params.model_fields_set:
        return learn(rows, job, context, RowEncoder(job, context, rows), False, metrics)
    if base and (new := {*stored_documents(base.arrays, "unfit_text")} - {*rows.documents}):
        rows.extend(sorted(new), [()] * len(new), (base.name, [0] * len(new), None), DISCOVERED)

    encoder, params = RowEncoder(job, context, rows), job.params
    context = replace(context, cluster=None, checkpoint=None)
    terms = Terms.of(rows.documents, job.text, context, params.threads)
    found = cluster(terms, encoder.vectors(rows.documents), params, context)
    _check_count(found, job)
    labelled = np.flatnonzero(found.topics >= 0)
    count = int(found.topics.max()) + 1
    descriptions = describe(terms, rows.documents, labelled, found.topics[labelled], count)
    earlier = base or context.replaces
    merged = read_json(earlier.arrays, "merged_labels") if earlier else []
    given = {
        own[0] for own, kind in zip(rows.labels, rows.kinds, strict=True) if kind != DISCOVERED
    }
    kept = _kept_names(earlier, rows, found, {*merged, *given}, params.rename) if earlier else {}
    names = name_topics(descriptions, kept, given)
    for row, topic in enumerate(found.topics.tolist()):
        if rows.kinds[row] == DISCOVERED:
            rows.labels[row] = (names[topic],) if topic >= 0 else ()
    points = _map(found, rows, context)
    unfit = [document for document, own in zip(rows.documents, rows.labels, strict=True) if not own]
    rows.keep([*map(bool, rows.labels)])

    table = None
    if terms.stems and not (encoder.encoder or params.vectors):
        vocabulary = Vocabulary.build(
            terms.stems, terms.counts, terms.frequencies, len(found.topics)
        )
        table = table_encoder(vocabulary, found.table, terms.pipeline)
    metrics |= {"topics": len({*names}), "unfit": len(unfit)}
    built = learn(rows, job, context, encoder, False, metrics, table, points)
    arrays = {name: array for name, array in built.arrays.items() if name != "unfit_text"}
    arrays |= store_json(merged_labels=[] if base else [name for name in merged if name in names])
    if unfit and params.store_text:
        arrays["unfit_text"] = store_documents(unfit)
    return replace(built, arrays=arrays)


def _check_count(found: Clustering, job: TopicsJob) -> None:
    count, wanted = int(found.topics.max(initial=-1)) + 1, job.params.topics
    if count < (2 if wanted == "auto" else wanted):
        raise InvalidInput(
            f"These {len(found.topics):,} texts make only {count:,} topic(s), as too few of them "
            "differ and have words in common. Give more texts, lower params.topics, or check that "
            "read.field names their text.",
            param="files",
        )


def _kept_names(
    earlier: StoredVersion, rows: Rows, found: Clustering, shared: set[str], rename: dict[str, str]
) -> dict[int, str]:
    """Compare the topics with the labels that an earlier version gives the texts it is sure of."""
    if earlier.manifest.algorithm == "import":
        return {}
    model, some = TrainedClassifier(earlier), np.flatnonzero(found.topics >= 0)
    some = some[:: 1 + len(some) // _COMPARED]
    names = np.array([rename.get(own.label, own.label) for own in model.labels], object)
    labels = np.full(len(some), "", object)
    texts = [*map(rows.text, some.tolist())]
    for part, probabilities, known in score_in_parts(model.scorer, texts):
        is_sure = known & (probabilities.max(axis=1) >= 0.5)
        labels[part] = np.where(is_sure, names[probabilities.argmax(axis=1)], "")
    kept = inherited_names(found.topics[some].tolist(), [*labels], shared | {*rename.values()})
    return {topic: name for topic, name in kept.items() if name}


def _map(found: Clustering, rows: Rows, context: JobContext) -> list[MapPoint]:
    """Return a sample of the texts, placed so that near ones lie together, between 0 and 1."""
    some = np.flatnonzero(found.vectors.any(axis=1))
    some = np.sort(np.random.default_rng(0).permutation(some)[:MAP_POINTS])
    vectors = found.vectors[some] - found.vectors[some].mean(axis=0)
    # The layout starts from the two main axes, which a few rounds of subspace iteration find.
    points = np.random.default_rng(0).standard_normal((len(some), 2), np.float32)
    for _ in range(8):
        points = np.linalg.qr(vectors @ (vectors.T @ points)).Q
    points = np.ascontiguousarray(points * 3 * len(some) ** 0.5, np.float32)
    k = min(_MAP_NEIGHBORS, len(some) - 1)
    lay_out(points, nearest_rows(found.vectors[some], k, context.mapper(1)))
    points = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1)
    labels = (next(iter(rows.labels[row]), None) for row in some)
    places = zip(points.astype(float).round(4).tolist(), labels, some.tolist(), strict=True)
    return [MapPoint(x, y, label, quoted(rows.documents[row])) for (x, y), label, row in places]
