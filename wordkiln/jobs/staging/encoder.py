"""From an encoder as its user names it to the folder or the archive that a job reads."""

import os
import shutil
import zipfile
from pathlib import Path

from wordkiln.encoders.pretrained.layout import needed_files
from wordkiln.errors import InvalidInput

_PART_SUFFIXES = (".onnx", ".safetensors", ".json")


def local_encoder(source: object) -> Path | None:
    """Return the folder or the archive, if this machine has it. A part stands for its folder."""
    if not isinstance(source, str | os.PathLike) or not source:
        raise InvalidInput(
            "An encoder is auto, a Hugging Face repository, a folder, an archive or a model, not "
            f"{source!r:.60}."
        )
    path = os.path.expanduser(source)  # noqa: PTH111 - Path's own raises for "~draft"
    if not os.path.exists(path):  # noqa: PTH110 - Path's own raises for a long text
        return None
    found = Path(os.path.normpath(Path(path).absolute()))
    if found.suffix in _PART_SUFFIXES and found.is_file():
        found = found.parent
    is_part = found.name == "onnx" and (found.parent / "tokenizer.json").exists()
    return found.parent if is_part else found


def pack_encoder(folder: Path, archive: Path) -> Path:
    """Zip the files that are read of a folder. The same files always give the same bytes."""
    with zipfile.ZipFile(archive, "w") as packed:
        for name in needed_files(folder):
            with (
                (folder / name).open("rb") as source,
                packed.open(zipfile.ZipInfo(name), "w", force_zip64=True) as target,
            ):
                shutil.copyfileobj(source, target)
    return archive
