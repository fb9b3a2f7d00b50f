"""The teacher's own tokeniser, which splits text into subword tokens."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson

from wordkiln.errors import InvalidInput, WordkilnError
from wordkiln.runtime.extras import import_extra

_MAX_TOKENS = 256
_TEXTS_AT_ONCE = 4096


@contextmanager
def reporting_errors(file: str, problem: str, hidden: str = "") -> Iterator[None]:
    """Report a library's error as the file's fault, without the server's path `hidden`.

    Both libraries raise bare exceptions, and a Rust panic is not even an `Exception`.
    """
    try:
        yield
    except (WordkilnError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:
        cause = " ".join(str(error).replace(hidden, "").split()).rstrip(".")
        raise InvalidInput(
            f"The teacher's {file} {problem} ({cause:.400}). Download or export the teacher again, "
            "with both files from the same model and with inputs of any shape.",
            param="params.teacher",
        ) from error


class TeacherTokenizer:
    def __init__(self, path: Path) -> None:
        library = import_extra("tokenizers", "distill", "Distilling")
        self._file = path.name
        with reporting_errors(self._file, "cannot be read"):
            text = path.read_text("utf-8-sig")
            self._tokenizer = tokenizer = library.Tokenizer.from_str(text)
            tokenizer.no_padding()
            limit = (tokenizer.truncation or {}).get("max_length", _MAX_TOKENS)
            tokenizer.enable_truncation(min(limit, _MAX_TOKENS))
            model = orjson.loads(text)["model"]
            unknown = model.get("unk_token")
            self.unknown = tokenizer.token_to_id(unknown) if unknown else model.get("unk_id")
            """The id of the unknown token, if the tokeniser has one."""

    def encode(self, texts: Sequence[str], *, special_tokens: bool = True) -> Iterator[list[int]]:
        """Yield each text's token ids, with or without the model's special tokens."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            with reporting_errors(self._file, "cannot tokenise the text"):
                some = texts[start : start + _TEXTS_AT_ONCE]
                encodings = self._tokenizer.encode_batch_fast(
                    some, add_special_tokens=special_tokens
                )
            yield from (encoding.ids for encoding in encodings)

    def unknown_share(self, texts: Sequence[str]) -> float:
        counts = [
            (ids.count(self.unknown), len(ids)) for ids in self.encode(texts, special_tokens=False)
        ]
        return sum(unknown for unknown, _ in counts) / max(1, sum(total for _, total in counts))

    def whole_words(self) -> list[str]:
        """Return the tokens that are whole words. Tokenisers number the frequent ones first."""
        ids = sorted(self._tokenizer.get_vocab().values())
        with reporting_errors(self._file, "cannot decode its tokens"):
            texts = [self._tokenizer.decode([token]).strip() for token in ids]
        words = [*dict.fromkeys(text for text in texts if text.isalnum())]
        decoded = dict(zip(ids, texts, strict=True))
        # Byte-level tokenisers mark a word by the space before it. SentencePiece may put that mark
        # in a token of its own, which decodes to nothing.
        encoded = self.encode([f" {word}" for word in words], special_tokens=False)
        return [
            word
            for word, tokens in zip(words, encoded, strict=True)
            if [*filter(None, map(decoded.get, tokens))] == [word]
        ]
