"""The size of a set of versions, with each shared file counted once."""

from collections import Counter
from collections.abc import Iterable

from wordkiln.storage.manifest import ContentId, Manifest
from wordkiln.storage.mapping import MIN_MAPPED_BYTES


class Footprint:
    """The bytes that some versions take in a store or in memory, and the mappings they need."""

    def __init__(self, manifests: Iterable[Manifest] = ()) -> None:
        self.bytes = 0
        self.mappings = 0
        self._users: Counter[ContentId] = Counter()
        for manifest in manifests:
            self.add(manifest)

    def add(self, manifest: Manifest) -> None:
        self._count(manifest, 1)
        self._users.update(manifest.shareable_files.keys())

    def remove(self, manifest: Manifest) -> int:
        """Remove a version that was added, and return the number of bytes that this frees."""
        for content in manifest.shareable_files:
            if others := self._users.pop(content) - 1:
                self._users[content] = others
        return self._count(manifest, -1)

    def _count(self, manifest: Manifest, sign: int) -> int:
        """Add or subtract the files that no other version has, and return their size."""
        shared = {name for key, name in manifest.shareable_files.items() if key in self._users}
        sizes = [file.bytes for name, file in manifest.files.items() if name not in shared]
        self.bytes += sign * sum(sizes)
        self.mappings += sign * sum(size >= MIN_MAPPED_BYTES for size in sizes)
        return sum(sizes)
