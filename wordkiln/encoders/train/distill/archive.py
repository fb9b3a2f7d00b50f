"""Unpacking an uploaded teacher, which is not trusted.

No path from the archive reaches the disk: a few files are copied, under names that we choose, into
an empty folder. ONNX Runtime refuses a model that names weights outside its own folder.
"""

import hashlib
from pathlib import Path, PurePosixPath

from wordkiln.core.context import JobContext, Progress, Source
from wordkiln.encoders.teacher_files import FILES, MODEL, POOLING, TOKENIZER, WEIGHTS, require_files
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.unpack import Member, members
from wordkiln.training.memory import require_memory

_BLOCK_BYTES = 1 << 22
_MAX_BYTES = {MODEL: 2**31, TOKENIZER: 2**27, POOLING: 2**16} | dict.fromkeys(WEIGHTS, 2**35)


def unpack_teacher(source: Source, folder: Path, context: JobContext) -> dict[str, str]:
    """Unpack the files, and return each one's SHA-256. Of two with one name, the shallower wins."""
    hashes: dict[str, str] = {}
    taken: dict[str, PurePosixPath] = {}
    try:
        for member in members(source, None, context.max_unpacked_bytes):
            context.monitor.report(Progress("unpacking", member.fraction()))
            path = PurePosixPath(member.path.replace("\\", "/"))
            for name in filter(path.match, FILES):
                if name in taken and len(path.parts) == len(taken[name].parts):
                    raise InvalidInput(
                        f"{source.name} holds both {taken[name]} and {path}. Pack only one teacher."
                    )
                if name not in taken or len(path.parts) < len(taken[name].parts):
                    taken[name], hashes[name] = path, _copy(member, name, folder, context)
    except (InvalidInput, TooLarge) as error:
        raise type(error)(error.message, param="params.teacher") from error
    require_files(set(hashes), source.name)
    size = sum((folder / name).stat().st_size for name in hashes)
    require_memory(2 * size, "Choose a smaller teacher")
    return dict(sorted(hashes.items()))


def _copy(member: Member, name: str, folder: Path, context: JobContext) -> str:
    if member.head.startswith(b"version https://git-lfs"):
        raise InvalidInput(f"{member.name} is only a Git LFS pointer. Run `git lfs pull`.")
    digest, path = hashlib.sha256(), folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        while block := member.stream.read(_BLOCK_BYTES):
            context.monitor.report(Progress("unpacking", member.fraction()))
            if file.tell() + len(block) > _MAX_BYTES[name]:
                raise TooLarge(
                    f"{member.name} is larger than {_MAX_BYTES[name]:,} bytes, the most that a "
                    f"teacher's {name} may be. Choose a smaller teacher."
                )
            digest.update(block)
            file.write(block)
    return digest.hexdigest()
