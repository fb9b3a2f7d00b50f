"""An encoder's own tokenizer, which turns text into subword tokens."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import orjson

from wordkiln.encoders.pretrained.libraries import explaining
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Ids
from wordkiln.runtime.pacing import paced

_TEXTS_AT_ONCE = 256
# The characters that are tokenised for each token of the limit: at first, and at most.
_FIRST_CHARACTERS, _MAX_CHARACTERS = 6, 64
# Clipping a text changes the tokens of its last word, so these tokens at the end are not trusted.
_MARGIN = 64
_SAMPLED_TOKENS = 8192
_BERT_SETTINGS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def tokenizer_json(file: str, text: str, settings: dict[str, Any], lower_case: bool) -> bytes:
    """Return a `tokenizer.json` or `vocab.txt` as JSON with no padding, truncation or dropout.

    `settings` is `tokenizer_config.json`, which overrides the file as it does in Transformers.
    """
    library = import_module("tokenizers")
    if file.endswith(".txt"):
        vocabulary = {token: i for i, token in enumerate(text.removesuffix("\n").split("\n"))}
        text = library.BertWordPieceTokenizer(vocabulary).to_str()
    spec = orjson.loads(text) | {"padding": None, "truncation": None}
    spec["model"].pop("dropout", None)
    normalizer = spec.get("normalizer") or {"type": "Sequence", "normalizers": []}
    if normalizer["type"] == "BertNormalizer":
        normalizer |= {new: settings[old] for old, new in _BERT_SETTINGS.items() if old in settings}
    splitter = spec.get("pre_tokenizer") or {}
    if splitter.get("type") == "ByteLevel" and "add_prefix_space" in settings:
        splitter["add_prefix_space"] = bool(settings["add_prefix_space"])
    if lower_case:
        spec["normalizer"] = {
            "type": "Sequence",
            "normalizers": [{"type": "Lowercase"}, normalizer],
        }
    return orjson.dumps(spec, option=orjson.OPT_SORT_KEYS)


class SubwordTokenizer:
    def __init__(self, data: bytes, max_tokens: int) -> None:
        self._tokenizer = tokenizer = import_module("tokenizers").Tokenizer.from_buffer(data)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._max_tokens = max_tokens
        spec = orjson.loads(data)
        unknown = spec["model"].get("unk_token")
        self.unknown: int | None = (
            tokenizer.token_to_id(unknown) if unknown else spec["model"].get("unk_id")
        )
        """The token that stands for whatever the tokenizer cannot spell, if there is one."""
        self._byte_level = b'"ByteLevel"' in orjson.dumps(spec.get("pre_tokenizer"))
        special = tokenizer.encode("a").special_tokens_mask
        self.closing_tokens: int = special[::-1].index(0) if 0 in special else len(special) // 2
        """The number of special tokens that follow every text."""
        if max_tokens <= sum(special):
            raise InvalidInput(
                f"The encoder's length limit, {max_tokens}, leaves no room for text. Raise it."
            )

    def tokenize(self, texts: Sequence[str], prompt: str = "") -> Iterator[tuple[Ids, bool]]:
        """Yield each text's tokens within the length limit, and whether the text was truncated."""
        limit = self._max_tokens
        first, most = ((limit + _MARGIN) * each for each in (_FIRST_CHARACTERS, _MAX_CHARACTERS))
        for block in paced(len(texts), _TEXTS_AT_ONCE):
            some = texts[block]
            starts = self._encode([prompt + text[:first] for text in some], special=True)
            for text, ids in zip(some, starts, strict=True):
                if len(text) > first and len(ids) <= limit + _MARGIN:
                    [ids] = self._encode([prompt + text[:most]], special=True)
                truncated = len(ids) > limit or len(text) > most
                del ids[limit - self.closing_tokens : len(ids) - self.closing_tokens]
                yield np.array(ids, np.int32), truncated

    def plain_tokens(self, texts: Sequence[str]) -> Iterator[list[int]]:
        """Yield the tokens of each text's start, with no prompt and no special tokens."""
        most = self._max_tokens * _MAX_CHARACTERS
        for block in paced(len(texts), _TEXTS_AT_ONCE):
            yield from self._encode([text[:most] for text in texts[block]], special=False)

    def as_word(self, word: str, prompt: str = "") -> str:
        """Return a word as it is written inside a text, so that it gets its usual tokens.

        Byte-level BPE marks the start of a word by the space before it, which a prompt may supply.
        """
        return f" {word}" if self._byte_level and not prompt.endswith(" ") else word

    def unknown_share(self, texts: Sequence[str]) -> float:
        """Return the share of the texts' tokens that are the unknown token."""
        unknown = total = 0
        for ids in self.plain_tokens(texts):
            unknown += sum(token == self.unknown for token in ids)
            total += len(ids)
        return unknown / max(1, total)

    def last_token(self) -> int:
        """Return the highest id in the vocabulary, leaving out added tokens."""
        return int(self._tokenizer.get_vocab_size(with_added_tokens=False)) - 1

    def sample_texts(self, count: int, words: int) -> list[list[str]]:
        """Return made-up texts as lists of the vocabulary's words, which are the same each time."""
        ids = range(min(self.last_token() + 1, _SAMPLED_TOKENS))
        with explaining("tokenizer cannot decode its tokens"):
            spellings = (self._tokenizer.decode([token]).strip() for token in ids)
            known = [*filter(str.isalnum, spellings)] or ["a"]
        rows = np.random.default_rng(0).integers(len(known), size=(count, words))
        return [[known[row] for row in text] for text in rows.tolist()]

    def whole_words(self) -> list[str]:
        """Return the words that are one token, in the vocabulary's order: frequent ones first."""
        ids = sorted(self._tokenizer.get_vocab().values())
        with explaining("tokenizer cannot decode its tokens"):
            spellings = {token: self._tokenizer.decode([token]).strip() for token in ids}
        words = [*dict.fromkeys(filter(str.isalnum, spellings.values()))]
        # SentencePiece may put the mark of a word's start in a token that decodes to nothing.
        tokens = self.plain_tokens([*map(self.as_word, words)])
        return [
            word
            for word, own in zip(words, tokens, strict=True)
            if [*filter(None, map(spellings.get, own))] == [word]
        ]

    def _encode(self, texts: list[str], *, special: bool) -> list[list[int]]:
        # The library refuses a lone surrogate, which Python's strings allow.
        texts = [text.encode(errors="replace").decode() for text in texts]
        with explaining("tokenizer cannot tokenise the text"):
            encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=special)
        return [encoding.ids for encoding in encodings]
