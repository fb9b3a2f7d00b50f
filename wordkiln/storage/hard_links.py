"""Keeping one copy of the large files that the versions in one folder have in common.

A shared file is a hard link. So each version stays a complete folder, the file system frees the
bytes with the last version, and a kill or a concurrent deletion leaves nothing to clean up.
"""

import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wordkiln.errors import Unavailable
from wordkiln.storage.data_folder import STORED_FOLDER
from wordkiln.storage.folder import matches_checksum, read_manifest
from wordkiln.storage.manifest import ArrayDigest, ContentId


def link_duplicates(folder: Path, versions: Path) -> None:
    """Link the large files of an unpublished folder to sound copies in the folders of `versions`.

    A file that `folder` lacks is added. A damaged file is left for `verify_version` to report.
    """
    wanted = {
        content: (path, digest)
        for content, path, digest in _shareable_files(folder)
        if not (path.exists() and path.stat().st_nlink > 1)
    }
    tried = set()
    for sibling in versions.iterdir():
        if not wanted:
            return
        if not STORED_FOLDER.fullmatch(sibling.name):  # A folder of the user's is never shared.
            continue
        for content, copy, _ in _shareable_files(sibling):
            with suppress(OSError):  # The copy was just deleted, or has too many links.
                if content in wanted and (inode := copy.stat().st_ino) not in tried:
                    tried.add(inode)
                    if _link_if_sound(copy, *wanted[content]):
                        del wanted[content]


def _shareable_files(folder: Path) -> Iterator[tuple[ContentId, Path, ArrayDigest]]:
    try:
        manifest = read_manifest(folder, folder.name)
    except (OSError, ValueError, Unavailable):
        return
    for content, name in manifest.shareable_files.items():
        yield content, folder / name, manifest.files[name]


def _link_if_sound(copy: Path, path: Path, digest: ArrayDigest) -> bool:
    link = path.with_suffix(".link")
    link.hardlink_to(copy)
    try:
        files = [link, path] if path.exists() else [link]
        if not all(matches_checksum(file, digest) for file in files):
            return False
        # A `cp` over one version's file would truncate it for the others, which may be mapped.
        link.chmod(stat.S_IMODE(link.stat().st_mode) & ~0o222)
        link.replace(path)
        return True
    finally:
        link.unlink(missing_ok=True)
