"""The pretrained encoder's vectors of a classifier's rows and of its labels' names."""

import numpy as np
import regex

from wordkiln.classify.cascade import INPUT_TYPE, ROW_VECTORS
from wordkiln.classify.train.examples import Rows, stored_documents
from wordkiln.core.context import JobContext
from wordkiln.encoders.copies import held_encoder
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.encoders.train.encoding import encode_texts
from wordkiln.jit.arrays import Array, Floats
from wordkiln.text.streams import as_lines

_WORD_BREAK = regex.compile(r"[_/-]+|(?<=\p{Ll})(?=\p{Lu})")
_SAMPLED_ROWS = 200
_MOST_UNKNOWN = 0.25


def encode_rows(
    encoder: Encoder, rows: Rows, labels: list[str], context: JobContext, threads: int | None
) -> tuple[Array, Floats]:
    """Return the vectors of the rows and of the labels' names.

    A text is encoded once, and not at all if the base has its vector. The rows' vectors are in
    float16, as they are stored, so that an update learns the same as a job on all of the rows.
    """
    sample = rows.texts(slice(None, None, 1 + len(rows.documents) // _SAMPLED_ROWS))
    if (unknown := encoder.tokenizer.unknown_share(sample)) > _MOST_UNKNOWN:
        context.monitor.warn(
            f"params.encoder does not know {unknown:.0%} of the rows' tokens, and will help "
            "little. Check that it is for their language, or choose auto."
        )
    stored, places = np.empty((0, encoder.dim), np.float16), {}
    base = context.base
    if base and (own := held_encoder(base.arrays)) and own.content_hash == encoder.content_hash:
        stored = base.arrays[ROW_VECTORS]
        places = {document: row for row, document in enumerate(stored_documents(base))}
    new = [document for document in dict.fromkeys(rows.documents) if document not in places]
    places |= {document: row for row, document in enumerate(new, len(stored))}
    texts = [*map(as_lines, new), *(_WORD_BREAK.sub(" ", label) for label in labels)]
    vectors = encode_texts(encoder, texts, INPUT_TYPE, context, threads)
    table = np.concatenate([stored, vectors[: len(new)]], dtype=np.float16)
    return table[[*map(places.__getitem__, rows.documents)]], vectors[len(new) :].copy()
