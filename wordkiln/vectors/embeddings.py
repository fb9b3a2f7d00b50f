"""Word vectors in memory: finding the vector of a word or a text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np
from pydantic import BaseModel

from wordkiln.core.queries.cost import Cost
from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Array, Arrays, Bytes, Floats, Ids
from wordkiln.runtime.resources import available_cores
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.costs import has_pattern, tokenize_time
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Text, as_block, as_stream, as_tokens, without_marks
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder
from wordkiln.vectors import imported_text
from wordkiln.vectors.exact import Hits, Search, store_rows
from wordkiln.vectors.ivf import open_search
from wordkiln.vectors.matrices import Int8Rows, Matrix, Storage
from wordkiln.vectors.pooling import DEFAULT_POOLING, Pooled, Pooler, pooling_weights
from wordkiln.vectors.results import InputType, Pooling, Source, TextVector
from wordkiln.vectors.subwords import Subwords

# The working arrays for this many short texts stay in the cache.
_TEXTS_AT_ONCE = 256
_TEXTS_PER_THREAD = 1024
# About a quarter of the work holds the GIL.
_MOST_THREADS = 4


class Entry(NamedTuple):
    """The key and vector of a word that was found. `row` is None if subwords made the vector."""

    key: str
    row: int | None
    vector: Floats

    @property
    def source(self) -> Source:
        return "subwords" if self.row is None else "vocabulary"


class Settings(BaseModel):
    """What a copy inside another version records besides its arrays."""

    text: TextSpec
    pooling: Pooling
    imported: bool


class Embeddings:
    """A vocabulary and its vectors. As an `Encoder`, it pools the vectors of a text's words."""

    def __init__(
        self,
        pipeline: TextPipeline,
        arrays: Arrays,
        *,
        pooling: Pooling = DEFAULT_POOLING,
        imported: bool = False,
    ) -> None:
        self.pipeline = pipeline
        self.arrays = arrays
        self.pooling = pooling
        self.imported = imported
        self.on_lookup: Callable[[Source, int], None] | None = None
        """A callback that gets how many words had their vectors from each source."""
        self.vocabulary = Vocabulary.from_arrays(arrays)
        self.norms: Floats = arrays["norms"]
        self.subwords = Subwords.from_arrays(arrays)
        self.index = open_search(arrays)
        self.table = self.index.table
        """The matrix. Indexing it gives float32 rows, however they are stored."""
        self.dim = int(self.table.shape[1])
        self._finder = WordFinder(self.vocabulary)
        self._pooler = Pooler(self.vocabulary, self.table, self.subwords)

    @classmethod
    def from_arrays(cls, text: TextSpec, arrays: Arrays) -> Self:
        return cls(TextPipeline.from_arrays(text, arrays), arrays)

    @classmethod
    def from_version(cls, version: StoredVersion) -> Self:
        manifest = version.manifest
        text = TextSpec.model_validate(manifest.spec["text"])
        return cls(
            TextPipeline.from_arrays(text, version.arrays),
            version.arrays,
            pooling=cast(Pooling, manifest.pooling or DEFAULT_POOLING),
            imported=manifest.algorithm == "import",
        )

    @cached_property
    def vectors(self) -> Floats:
        """The whole table, for training. An 8-bit one takes four times its memory to decode."""
        return np.asarray(self.table)

    def row(self, word: str) -> int | None:
        """Return the row of a word as written, or else as the version's text pipeline would write
        it."""
        row = self.vocabulary.index(word)
        if row is not None:
            return row
        rows = map(self.vocabulary.index, self.pipeline.spellings(word))
        return next((row for row in rows if row is not None), None)

    def rows(self, words: Sequence[str]) -> Ids:
        """Return `row` for many words, with a negative number for None."""
        rows = self._finder.in_list(words)
        absent = np.flatnonzero(rows < 0).tolist()
        others = [words[at] for at in absent]
        if others and not self._has_one_spelling("".join(others)):
            rows[absent] = [-1 if row is None else row for row in map(self.row, others)]
        return rows

    def find(self, word: str) -> Entry | None:
        """Return a word's vector, from the vocabulary or else from subwords."""
        entry: Entry | None
        if (row := self.vocabulary.index(word)) is not None:
            entry = Entry(word, row, self.table[row])
        elif (row := self.row(word)) is not None:
            entry = Entry(self.vocabulary.word(row), row, self.table[row])
        else:
            entry = self._from_subwords(word)
        if self.on_lookup:
            self.on_lookup(entry.source if entry else "missing", 1)
        return entry

    def tokenize(self, text: Text) -> list[str]:
        """Return the tokens whose vectors make a text's."""
        return as_tokens(self._stream([text]))[:-1]

    def token_rows(self, tokens: Sequence[str]) -> list[int]:
        """Return the rows of those of a text's tokens that have one."""
        keys = self._other_spellings([token for token in tokens if not _is_plain(token)])
        rows = self._finder.in_list([keys.get(token, token) for token in tokens])
        return sorted({row for row in rows.tolist() if row >= 0})

    def embed(self, text: Text, pooling: Pooling | None = None) -> TextVector:
        """Return the weighted mean of the vectors of a text's tokens."""
        vectors, tokens, known = self.embed_batch([text], pooling)
        return TextVector(vectors[0], int(tokens[0]), int(known[0]))

    def embed_batch(
        self, texts: Sequence[Text], pooling: Pooling | None = None, normalize: bool = False
    ) -> Pooled:
        """Return `embed` for many texts. With `normalize`, each vector has length 1 or is zeros."""
        pooling, pooled = pooling or self.pooling, Pooled.empty(len(texts), self.dim)

        def fill(start: int) -> int:
            some = slice(start, start + _TEXTS_AT_ONCE)
            stream, out = self._stream(texts[some]), pooled.select(some)
            spelled, unknown = self._pooler.pool(stream, pooling, normalize, out)
            if len(unknown) and (keys := self._other_spellings(as_tokens(unknown))):
                stream = as_stream([keys.get(token, token) for token in as_tokens(stream)])
                spelled, _ = self._pooler.pool(stream, pooling, normalize, out)
            return spelled

        starts, shares = range(0, len(texts), _TEXTS_AT_ONCE), len(texts) // _TEXTS_PER_THREAD
        if shares < 2:
            from_subwords = sum(map(fill, starts))
        else:
            with ThreadPoolExecutor(min(shares, _MOST_THREADS, available_cores())) as threads:
                from_subwords = sum(threads.map(fill, starts))
        if self.on_lookup:
            tokens, known = int(pooled.tokens.sum()), int(pooled.known.sum())
            self.on_lookup("vocabulary", known - from_subwords)
            self.on_lookup("subwords", from_subwords)
            self.on_lookup("missing", tokens - known)
        return pooled

    def encode(
        self,
        texts: Sequence[Text],
        input_type: InputType,
        *,
        pooling: Pooling | None = None,
        normalize: bool = True,
    ) -> Pooled:
        """Queries and documents are pooled alike."""
        return self.embed_batch(texts, pooling, normalize)

    @cached_property
    def cost(self) -> Cost:
        hasher = self.subwords.hasher if self.subwords else None
        ngrams = hasher.max_n - hasher.min_n + 1 if hasher else 0  # per character of a new word
        char = tokenize_time(self.pipeline) + (0.2 + ngrams) * (0.02 + self.dim * 2e-4)
        return Cost(part=0.2, char=char, held=ngrams, light=not has_pattern(self.pipeline))

    def word_shares(self, text: Text) -> tuple[list[str], Array]:
        words, counts = np.unique(np.array(self.tokenize(text), object), return_counts=True)
        vectors, rows = np.zeros((len(words), self.dim), np.float32), np.full(len(words), -1)
        for at, entry in enumerate(map(self.find, words)):
            if entry:
                vectors[at], rows[at] = entry.vector, -1 if entry.row is None else entry.row
        repeats = 1 + np.log(counts) if self.pooling == "tfidf" else counts
        weights = repeats * pooling_weights(self.vocabulary, rows, self.pooling)
        length = np.linalg.norm(weights @ vectors) or 1
        return words.tolist(), vectors * (weights / length)[:, None]

    def stored(self, storage: Storage) -> dict[str, Array]:
        """The copy has no training state. The copy of an 8-bit table is always 8-bit."""
        storage = "int8" if isinstance(self.table, Int8Rows) else storage
        settings = Settings(text=self.pipeline.spec, pooling=self.pooling, imported=self.imported)
        subwords = self.subwords.without_word_rows() if self.subwords else None
        return {
            "settings": np.frombuffer(settings.model_dump_json().encode(), np.uint8),
            **store_dense(self.vocabulary, self.table, self.pipeline, subwords, storage),
            **{name: self.arrays[name] for name in self.arrays.keys() & {imported_text.FLAG}},
        }

    def pool_keys(self, keys: Sequence[str]) -> Floats:
        """Return the vector of a text whose tokens are exactly these."""
        pooled = Pooled.empty(1, self.dim)
        stream = as_stream([*filter(None, map(without_marks, keys)), ""])
        self._pooler.pool(stream, self.pooling, False, pooled.select(slice(1)))
        vector: Floats = pooled.vectors[0]
        return vector

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        return self.index.run(searches)

    def _stream(self, texts: Sequence[Text]) -> Bytes:
        return self._tokenizer.stream(as_block(texts))

    @cached_property
    def _tokenizer(self) -> TextPipeline | imported_text.ImportedText:
        spec = self.pipeline.spec
        if imported_text.FLAG not in self.arrays or spec.tokenizer != "auto":
            return self.pipeline
        return imported_text.ImportedText(self.pipeline, self.vocabulary, bool(self.subwords))

    def _has_one_spelling(self, words: str) -> bool:
        """Return whether no word in a run of them could be found under another key."""
        rewrites = self.pipeline.phrases.passes or self.pipeline.spec.stem
        return _is_plain(words) and not rewrites and self.pipeline.fold(words) == words

    def _other_spellings(self, tokens: Sequence[str]) -> dict[str, str]:
        """Return the keys that `find` would use for unknown tokens, where those are other ones."""
        keys: dict[str, str] = {}
        for token in () if self.pipeline.spec.stem else set(tokens):  # A stem is final.
            row = self.row(token)
            if row is not None:
                keys[token] = self.vocabulary.word(row)
            elif self.subwords and (key := self._subword_key(token)) != token:
                keys[token] = key
        return keys

    def _from_subwords(self, word: str) -> Entry | None:
        if self.subwords is None or not word.strip():
            return None
        key = self._subword_key(word)
        vector = self.subwords.vector(key)
        return None if vector is None else Entry(key, None, vector)

    def _subword_key(self, word: str) -> str:
        """Return the spelling to take n-grams from. An import's were made from unfolded text."""
        return word if self.imported else self.pipeline.fold(word)


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isprintable() and " " not in word


def store_dense(
    vocabulary: Vocabulary,
    vectors: Matrix,
    pipeline: TextPipeline,
    subwords: Subwords | None,
    storage: Storage = "float32",
) -> dict[str, Array]:
    """Return every array that queries need, so that loading computes nothing."""
    return {
        **store_rows(vectors, storage),
        **vocabulary.arrays(),
        **pipeline.arrays(),
        **(subwords.arrays(storage) if subwords else {}),
    }
