"""Unpacking an uploaded encoder, which is not trusted."""

from pathlib import Path

from wordkiln.core.context import JobContext, Progress, Source
from wordkiln.encoders.pretrained.libraries import explaining
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.unpack import members

_BLOCK_BYTES = 1 << 22
_MAX_FILES, _MAX_DEPTH = 1000, 32
_TOP_FILES = ("modules.json", "config.json", "tokenizer.json", "vocab.txt")


def unpack_encoder(source: Source, folder: Path, context: JobContext) -> Path:
    """Unpack an archive's plain files below a folder, and return the encoder's own folder."""
    tops: set[tuple[str, ...]] = set()
    for count, member in enumerate(members(source, None, context.max_unpacked_bytes)):
        if member.name == source.name:
            raise InvalidInput(
                f"{source.name} is no archive. Give the encoder's whole folder, as a zip or a tar."
            )
        parts = [part for part in member.path.replace("\\", "/").split("/") if part.strip(".")]
        if count == _MAX_FILES or len(parts) > _MAX_DEPTH:
            raise TooLarge(f"{source.name} has too many files or folders. Pack only the encoder.")
        path = folder.joinpath(*parts)
        with explaining("archive has a file that cannot be created", folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        with path.open("wb") as file:
            while block := member.stream.read(_BLOCK_BYTES):
                context.monitor.report(Progress("unpacking", member.fraction()))
                file.write(block)
        if path.name in _TOP_FILES:
            tops.add(tuple(parts[:-1]))
    top, *others = sorted(tops, key=lambda parts: (len(parts), parts)) or [()]
    if others and len(others[0]) == len(top):
        raise InvalidInput(
            f"{source.name} holds both {'/'.join(top)} and {'/'.join(others[0])}. Pack only one "
            "encoder."
        )
    return folder.joinpath(*top)
