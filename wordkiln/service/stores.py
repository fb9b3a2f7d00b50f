"""Choosing the store that the settings name."""

from wordkiln.errors import InvalidInput
from wordkiln.service.settings import Settings
from wordkiln.storage.store import FolderStore, Store


def open_store(settings: Settings) -> Store:
    if settings.store_url is None:
        return FolderStore(settings.data_dir)
    try:
        from wordkiln.service.s3.store import BucketStore
    except ModuleNotFoundError as error:
        raise InvalidInput("An S3 store needs a driver: install wordkiln[s3].") from error
    return BucketStore(settings)
