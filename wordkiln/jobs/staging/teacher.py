"""Finding or downloading a teacher, and packing it as the archive that a job reads.

This is the only code that downloads a model, and a server never runs it.
"""

import os
import re
import shutil
import zipfile
from pathlib import Path

from wordkiln.encoders.teacher_files import FILES, TOKENIZER, require_files
from wordkiln.errors import InvalidInput, NoSuchFile
from wordkiln.runtime.extras import import_extra

_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)
_PLACES = ("", "onnx/")


def local_teacher(teacher: object) -> Path | None:
    """Return the teacher's local folder or archive, if any. A file in it means the folder."""
    if not isinstance(teacher, str | os.PathLike) or not teacher:
        raise InvalidInput(
            f"params.teacher takes a Hugging Face repository, a folder or an archive, not "
            f"{teacher!r:.60}.",
            param="params.teacher",
        )
    path = os.path.expanduser(teacher)  # noqa: PTH111 - Path's own raises for "~draft"
    if not os.path.exists(path):  # noqa: PTH110 - Path's own raises for a long text
        return None
    found = Path(os.path.normpath(Path(path).absolute()))
    if found.name in FILES and found.is_file():
        found = found.parent
    is_part = found.name == "onnx" and (found.parent / TOKENIZER).exists()
    return found.parent if is_part else found


def download_teacher(teacher: str | os.PathLike[str]) -> Path:
    """Return the folder of `owner/name` or `owner/name@revision` in Hugging Face's cache."""
    named = _REPOSITORY.fullmatch(teacher) if isinstance(teacher, str) else None
    if not named:
        raise NoSuchFile(
            f"There is no teacher at {os.fspath(teacher)[:200]!r}. Name a folder, an archive, or "
            "a Hugging Face repository such as Xenova/all-MiniLM-L6-v2.",
            param="params.teacher",
        )
    hub = import_extra("huggingface_hub", "distill", "Downloading a teacher")
    wanted = [place + name for place in _PLACES for name in FILES]
    try:
        return Path(hub.snapshot_download(named[1], revision=named[2], allow_patterns=wanted))
    except Exception as error:  # Its errors and those of its HTTP library share no class.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InvalidInput(
            f"The teacher {teacher} is no folder here, and cannot be downloaded from Hugging Face "
            f"({cause}). Check the name and the connection, or give a folder that holds it.",
            param="params.teacher",
        ) from error


def pack_teacher(folder: Path, name: str, archive: Path) -> Path:
    """Zip a folder's teacher, and nothing else in it. The same files always give the same bytes."""
    found = {
        file: path
        for place in reversed(_PLACES)
        for file in FILES
        if (path := folder / place / file).is_file()
    }
    require_files(set(found), name)
    with zipfile.ZipFile(archive, "w") as packed:
        for file, path in sorted(found.items()):
            entry = zipfile.ZipInfo(file)
            with path.open("rb") as source, packed.open(entry, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return archive
