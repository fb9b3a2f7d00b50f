"""Downloading encoders from Hugging Face: any repository, or a built-in one pinned by hash."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from wordkiln.encoders.pretrained.folder import Folder
from wordkiln.encoders.pretrained.layout import needed_files
from wordkiln.errors import InvalidInput, NoSuchFile

_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)
_E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?(@.+)?")
# These small files are fetched together. They tell which of the large ones are needed.
_SETTINGS = ["modules.json", "config*.json", "sentence_*_config.json", "tokenizer_config.json"]


@dataclass(frozen=True)
class BuiltIn:
    """An encoder that `auto` may choose. `files` has the SHA-256 of each file that is read."""

    repository: str
    revision: str
    files: dict[str, str]


ENGLISH = BuiltIn(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    {
        "1_Pooling/config.json": (
            "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"
        ),
        "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "config_sentence_transformers.json": (
            "061ca9d39661d6c6d6de5ba27f79a1cd5770ea247f8d46412a68a498dc5ac9f3"
        ),
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "modules.json": "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf",
        "sentence_bert_config.json": (
            "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"
        ),
        "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        "tokenizer_config.json": (
            "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b"
        ),
    },
)
MULTILINGUAL = BuiltIn(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    {
        "1_Pooling/config.json": (
            "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"
        ),
        "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        "config_sentence_transformers.json": (
            "b8c64b5cece00d8424b4896ea75b512b6008576088497609dfeb6bd63e6d36b8"
        ),
        "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        "modules.json": "8f4b264b80206c830bebbdcae377e137925650a433b689343a63bdc9b3145460",
        "sentence_bert_config.json": (
            "70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f"
        ),
        "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "tokenizer_config.json": (
            "5036ea374ffedd706e3bef33e2e0d6953cb868ef8a490e76e32ba0faa37a6b9b"
        ),
    },
)
BUILT_IN = {encoder.repository: encoder for encoder in (ENGLISH, MULTILINGUAL)}


def published_prompts(source: str) -> dict[str, str]:
    """Return the prompts that a repository's makers require, where its files leave them out."""
    return {"query": "query: ", "document": "passage: "} if _E5.fullmatch(source) else {}


def built_in(language: str) -> BuiltIn:
    """Return the encoder that `auto` chooses for a language, as `text.language` names it."""
    return ENGLISH if language in ("english", "porter") else MULTILINGUAL


def download_built_in(encoder: BuiltIn) -> Path:
    """Return a built-in encoder's folder, with every file checked. Cached files need no network."""
    hub, name = import_module("huggingface_hub"), encoder.repository
    for file, expected in encoder.files.items():
        try:
            path = Path(hub.hf_hub_download(name, file, revision=encoder.revision))
        except Exception as error:  # Its errors and those of its HTTP library share no class.
            raise _not_downloaded(name, error) from error
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != expected:
                raise InvalidInput(
                    f"The {file} of the built-in encoder {name} does not have its pinned SHA-256. "
                    f"Remove it from the cache with `hf cache rm model/{name}`, and try again."
                )
    return path.parents[file.count("/")]


def is_repository(source: str) -> bool:
    """Return whether a source has the form `owner/name` or `owner/name@revision`."""
    return bool(_REPOSITORY.fullmatch(source))


def download(source: str) -> Path:
    """Return the folder of `owner/name[@revision]` in Hugging Face's cache.

    Only the files that `prepare` reads are fetched. An encoder whose architecture or modules
    cannot be run is refused before its weights are fetched.
    """
    if not (named := _REPOSITORY.fullmatch(source)):
        raise NoSuchFile(
            f"There is no encoder at {source[:200]!r}. Name auto, a folder, an archive, or a "
            f"Hugging Face repository such as {ENGLISH.repository}."
        )
    hub, repository = import_module("huggingface_hub"), named[1]
    try:
        root = Path(hub.snapshot_download(repository, revision=named[2], allow_patterns=_SETTINGS))
    except Exception as error:
        raise _not_downloaded(source, error) from error

    try:
        # The folder is named after its commit, so every file comes from the same one.
        listed = set(hub.list_repo_files(repository, revision=root.name))
    except Exception as error:
        # With no network, the cache may have every file from an earlier download.
        with suppress(InvalidInput):
            needed_files(root)
            return root
        raise _not_downloaded(source, error) from error

    def fetch(file: str) -> None:
        try:
            if file in listed:
                hub.hf_hub_download(repository, file, revision=root.name)
        except Exception as error:
            raise _not_downloaded(source, error) from error

    needed_files(Folder(root, fetch))
    return root


def _not_downloaded(name: str, error: Exception) -> InvalidInput:
    offline = import_module("huggingface_hub.constants").HF_HUB_OFFLINE
    cause = "HF_HUB_OFFLINE is set" if offline else str(error).strip().partition("\n")[0]
    return InvalidInput(
        f"The encoder {name} cannot be downloaded from Hugging Face ({cause.rstrip('.'):.300}). "
        f"Check the name and the connection. Or upload it from a machine that has a network, with "
        f"`wordkiln encoder NAME {name}`, and give NAME as the encoder."
    )
