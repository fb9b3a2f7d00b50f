"""Distilling: word vectors whose mean over a text matches a sentence encoder's vector."""

import numpy as np

from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.encoders.copies import describe_encoder
from wordkiln.encoders.pretrained.libraries import blaming
from wordkiln.encoders.spec.distill import DistillJob, DistillParams
from wordkiln.encoders.train.distill.fitting import Examples
from wordkiln.encoders.train.distill.lexicon import Lexicon, choose_words
from wordkiln.encoders.train.distill.passages import sample_passages
from wordkiln.encoders.train.distill.projection import Projection
from wordkiln.encoders.train.distill.student import Student
from wordkiln.encoders.train.distill.targets import TeacherVectors
from wordkiln.encoders.train.distill.teacher import check_readable, load_teacher
from wordkiln.errors import InvalidInput
from wordkiln.runtime.resources import available_cores
from wordkiln.training.corpus.prepare import prepare_corpus
from wordkiln.training.embeddings.stages import finish_words
from wordkiln.training.embeddings.trained import Trained
from wordkiln.vectors.embeddings import Embeddings

_HELD_OUT_SHARE = 0.05


def build(job: DistillJob, context: JobContext) -> Built:
    with blaming(job.encoder_field):
        teacher = load_teacher(job, context)
    identity = {"name": job.params.teacher, **describe_encoder(teacher)}
    job = job.with_defaults(dim=min(job.params.dim, teacher.dim))
    params, monitor = job.params, context.monitor
    if params.dim > teacher.dim:
        raise InvalidInput(
            f"params.dim is {params.dim}, but the teacher's vectors have only {teacher.dim} "
            "numbers. Lower it, or leave it out.",
            param="params.dim",
        )
    base = Embeddings.from_version(context.base) if context.base else None
    known = base.vocabulary.words() if base else []
    corpus = prepare_corpus(
        job,
        context,
        min_count=params.min_count,
        max_vocab=params.max_vocab and params.max_vocab + len(known),
        threads=params.threads or available_cores(),
        pipeline=base.pipeline if base else None,
        known=known,
    )
    passages, is_whole = sample_passages(job, corpus.pipeline, context)
    check_readable(teacher, passages, monitor)
    monitor.report(Progress("choosing words", 0))
    lexicon = choose_words(corpus, len(known), teacher.tokenizer.whole_words(), passages, params)
    encoded = TeacherVectors.take(teacher, lexicon, passages, corpus.pipeline, params, context)
    del teacher  # Its weights may be the largest thing in memory.

    student, projection, cosine = _fit(lexicon, encoded, base, params, context)
    metrics = {
        "words": int(corpus.counts.sum()),
        "documents": corpus.documents,
        "teacher": identity,
        "passages": encoded.passages,
        "sampled": not is_whole,
        "held_out_cosine": cosine,
    }
    if base:
        metrics["new_words"] = len(lexicon.words) - len(known)
    trained = Trained(
        lexicon.vocabulary(corpus.documents, base.vocabulary if base else None),
        student.vectors,
        corpus.pipeline,
        student.subwords,
        rotated={"teacher_axes": projection.axes},
        unrotated={
            "teacher_centres": np.stack([projection.word_centre, projection.text_centre]),
            "teacher_evidence": student.evidence,
        },
        metrics=metrics,
        pooling="mean",
        order_axes=True,
    )
    return finish_words(job, trained, context)


def _fit(
    lexicon: Lexicon,
    encoded: TeacherVectors,
    base: Embeddings | None,
    params: DistillParams,
    context: JobContext,
) -> tuple[Student, Projection, float | None]:
    context.monitor.report(Progress("fitting", 0))
    if base:
        projection = Projection(base.arrays["teacher_axes"], *base.arrays["teacher_centres"])
    else:
        projection = Projection.choose(encoded.word_vectors, encoded.text_vectors, params.dim)
    student = Student(lexicon.words, encoded.tokens, params)
    directions = projection.project(encoded.word_vectors, projection.word_centre)
    targets = projection.project(encoded.text_vectors, projection.text_centre)
    examples = Examples(student.bags, targets, encoded.text_weights)
    held_out = int(_HELD_OUT_SHARE * encoded.passages)
    if base:
        student.start_from_base(base, base.arrays["teacher_evidence"], directions)
    else:
        features = np.c_[lexicon.log_weights(), encoded.word_features()]
        student.start_from_teacher(directions, features, examples.after(held_out))
    return student, projection, student.fit(examples, held_out, context.monitor)
