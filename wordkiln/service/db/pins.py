"""The inputs of a queued job, fixed so that later uploads and alias moves cannot change them.

The exception is the alias that the job itself moves. Its version is pinned when a try starts.
"""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel

from wordkiln.core.specs.job import Job
from wordkiln.errors import InvalidInput
from wordkiln.service.db.registry import VersionRecord
from wordkiln.storage.store import file_key


class PinnedVersion(BaseModel):
    name: str
    key: str

    @classmethod
    def of(cls, version: VersionRecord) -> Self:
        return cls(name=version.name, key=version.key)


class Pins(BaseModel):
    """The uploads and versions that a job's names refer to."""

    files: dict[str, str]
    """The SHA-256 of each upload, by name."""
    base: PinnedVersion | None = None
    """The version to fine-tune, or to score."""
    align_to: PinnedVersion | None = None
    vectors: PinnedVersion | None = None
    encoder: PinnedVersion | None = None
    replaces: PinnedVersion | None = None
    """The version that the job's alias points at, if the job keeps its space or its names."""

    def keys(self) -> set[str]:
        versions = self.base, self.align_to, self.vectors, self.encoder, self.replaces
        files = map(file_key, self.files.values())
        return {*(version.key for version in versions if version), *files}

    def with_versions(self, versions: Mapping[str, VersionRecord]) -> Self:
        """Return these pins, with `versions` for the fields of `Job.refs`."""
        pinned = {
            field.removeprefix("params."): PinnedVersion.of(version)
            for field, version in versions.items()
        }
        return self.model_copy(update=pinned)

    def following(self, job: Job, current: VersionRecord | None) -> Self:
        """Return these pins, updated for a job whose alias now points at `current`."""
        if current is None:
            for field in job.following:
                raise InvalidInput(
                    f"{field} is {job.model}@{job.alias}, which points at no version now. Publish "
                    "one, and queue this job again.",
                    param=field,
                )
            return self.model_copy(update={"replaces": None})
        replaces = job.follows_from(current.manifest.kind)
        pins = self.with_versions(dict.fromkeys(job.following, current))
        return pins.model_copy(update={"replaces": PinnedVersion.of(current) if replaces else None})
