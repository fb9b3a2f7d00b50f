"""The pretrained encoder's vectors of a classifier's rows and of its labels' names."""

import numpy as np
import regex

from wordkiln.classify.cascade import INPUT_TYPE, ROW_VECTORS
from wordkiln.classify.rows import stored_documents
from wordkiln.classify.spec import LabellingJob
from wordkiln.classify.train.examples import Rows
from wordkiln.core.context import JobContext
from wordkiln.encoders.copies import held_encoder
from wordkiln.encoders.train.encoding import encode_texts
from wordkiln.encoders.train.loading import job_encoder
from wordkiln.jit.arrays import Array, Floats
from wordkiln.text.streams import as_lines

_WORD_BREAK = regex.compile(r"[_/-]+|(?<=\p{Ll})(?=\p{Lu})")
_SAMPLED_ROWS = 200
_MOST_UNKNOWN = 0.25


class RowEncoder:
    """The job's encoder, if any. It encodes a text once, and not if the base has its vector."""

    def __init__(self, job: LabellingJob, context: JobContext, rows: Rows) -> None:
        self.encoder = encoder = job_encoder(job, context, rows.documents)
        self._context, self._threads = context, job.params.threads
        self._places: dict[str, int] = {}
        self._table: Array = np.empty((0, encoder.dim if encoder else 0), np.float16)
        if not encoder:
            return
        sample = rows.texts(slice(None, None, 1 + len(rows.documents) // _SAMPLED_ROWS))
        if (unknown := encoder.tokenizer.unknown_share(sample)) > _MOST_UNKNOWN:
            context.monitor.warn(
                f"params.encoder does not know {unknown:.0%} of the rows' tokens, and will help "
                "little. Check that it is for their language, or choose auto."
            )
        base = context.base
        if base and (own := held_encoder(base.arrays)) and own.content_hash == encoder.content_hash:
            self._table = base.arrays[ROW_VECTORS]
            self._places = {text: row for row, text in enumerate(stored_documents(base.arrays))}

    def vectors(self, documents: list[str]) -> Array | None:
        """Return float16, as stored, so that an update learns what a job on all rows would."""
        if not self.encoder:
            return None
        if new := [text for text in dict.fromkeys(documents) if text not in self._places]:
            self._places |= {text: row for row, text in enumerate(new, len(self._table))}
            texts = [*map(as_lines, new)]
            found = encode_texts(self.encoder, texts, INPUT_TYPE, self._context, self._threads)
            self._table = np.concatenate([self._table, found], dtype=np.float16)
        return self._table[[*map(self._places.__getitem__, documents)]]

    def names(self, labels: list[str]) -> Floats:
        assert self.encoder
        texts = [_WORD_BREAK.sub(" ", label) for label in labels]
        return self.encoder.unit_vectors(texts, INPUT_TYPE, self._threads)
