"""What a queued job will read, fixed so that later uploads and alias moves cannot change it."""

from typing import Self

from pydantic import BaseModel

from wordkiln.artifacts.store import file_key
from wordkiln.db.registry import VersionRecord


class PinnedVersion(BaseModel):
    name: str
    key: str

    @classmethod
    def of(cls, version: VersionRecord) -> Self:
        return cls(name=version.name, key=version.key)


class Pins(BaseModel):
    """What a job's names stood for when it was queued."""

    files: dict[str, str]
    """The SHA-256 of each upload, by name."""
    base: PinnedVersion | None = None
    """The version to fine-tune, or to score."""
    align_to: PinnedVersion | None = None
    vectors: PinnedVersion | None = None

    def keys(self) -> set[str]:
        versions = {version.key for version in (self.base, self.align_to, self.vectors) if version}
        return versions | set(map(file_key, self.files.values()))
