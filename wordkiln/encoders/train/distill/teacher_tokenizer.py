"""The teacher's own tokenizer. Its tokens are called pieces, to tell them from our words."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson

from wordkiln.errors import InvalidInput, WordkilnError
from wordkiln.runtime.extras import import_extra

_MOST_PIECES = 256
_TEXTS_AT_ONCE = 4096


@contextmanager
def blaming(file: str, problem: str, hidden: str = "") -> Iterator[None]:
    """Word a library's fault for the user, without the server's path `hidden`.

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


class PieceTokenizer:
    def __init__(self, path: Path) -> None:
        library = import_extra("tokenizers", "distill", "Distilling")
        self._file = path.name
        with blaming(self._file, "cannot be read"):
            text = path.read_text("utf-8-sig")
            self._tokenizer = tokenizer = library.Tokenizer.from_str(text)
            tokenizer.no_padding()
            limit = (tokenizer.truncation or {}).get("max_length", _MOST_PIECES)
            tokenizer.enable_truncation(min(limit, _MOST_PIECES))
            model = orjson.loads(text)["model"]
            unknown = model.get("unk_token")
            self.unknown = tokenizer.token_to_id(unknown) if unknown else model.get("unk_id")
            """The piece that stands for anything that the tokenizer cannot spell, if any does."""

    def cut(self, texts: Sequence[str], *, marked: bool = True) -> Iterator[list[int]]:
        """Each text's pieces. If `marked`, with those that the model expects around a text."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            with blaming(self._file, "cannot cut the text"):
                some = texts[start : start + _TEXTS_AT_ONCE]
                encodings = self._tokenizer.encode_batch_fast(some, add_special_tokens=marked)
            yield from (encoding.ids for encoding in encodings)

    def unknown_share(self, texts: Sequence[str]) -> float:
        counts = [(ids.count(self.unknown), len(ids)) for ids in self.cut(texts, marked=False)]
        return sum(unknown for unknown, _ in counts) / max(1, sum(total for _, total in counts))

    def whole_words(self) -> list[str]:
        """The pieces that can stand alone, as text. Tokenizers number the frequent ones first."""
        ids = sorted(self._tokenizer.get_vocab().values())
        with blaming(self._file, "cannot spell its pieces"):
            texts = [self._tokenizer.decode([piece]).strip() for piece in ids]
        words = [*dict.fromkeys(text for text in texts if text.isalnum())]
        spelled = dict(zip(ids, texts, strict=True))
        # Byte-level tokenizers mark a word by the space before it. SentencePiece may put that
        # mark in a piece of its own, which spells as nothing.
        cuts = self.cut([f" {word}" for word in words], marked=False)
        return [
            word
            for word, cut in zip(words, cuts, strict=True)
            if [*filter(None, map(spelled.get, cut))] == [word]
        ]
