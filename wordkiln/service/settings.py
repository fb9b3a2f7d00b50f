"""Everything that an operator can configure. Each field is a `WORDKILN_*` environment variable."""

import base64
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wordkiln.runtime.locks import locked

MIB = 2**20
GIB = 2**30


def _or_aws(name: str, *aws_names: str) -> Any:
    aliases = AliasChoices(f"wordkiln_{name}", *aws_names)
    return Field(None, validation_alias=aliases, repr=False)


class Webhook(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    url: HttpUrl
    secret: str
    """`whsec_` and then the key in base64, as Standard Webhooks has it."""

    @property
    def key(self) -> bytes:
        return base64.b64decode(self.secret.removeprefix("whsec_"), validate=True)

    @model_validator(mode="after")
    def _key_is_strong(self) -> Self:
        with suppress(ValueError):
            if len(self.key) >= 24:
                return self
        raise ValueError(
            "a webhook's secret is 24 bytes or more in base64; make one with "
            "`echo whsec_$(openssl rand -base64 32)`"
        )


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WORDKILN_",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        secrets_dir=os.environ.get("WORDKILN_SECRETS_DIR") or None,
        validate_by_name=True,
    )

    # Where things are
    data_dir: Path = Field(Path("wordkiln-data"), validate_default=True)
    database_url: str | None = Field(None, repr=False)
    store_url: str | None = Field(None, pattern=r"^s3://[^/]+")
    url: str = "http://127.0.0.1:8000"
    s3_endpoint: str | None = _or_aws(
        "s3_endpoint", "aws_endpoint_url_s3", "aws_endpoint_url", "aws_endpoint"
    )
    s3_region: str | None = _or_aws("s3_region", "aws_region", "aws_default_region")
    s3_access_key_id: str | None = _or_aws("s3_access_key_id", "aws_access_key_id")
    s3_secret_access_key: str | None = _or_aws("s3_secret_access_key", "aws_secret_access_key")
    s3_session_token: str | None = Field(None, repr=False)
    s3_cache_bytes: PositiveInt = 20 * GIB
    ray_address: str | None = None

    # Access
    admin_key: str | None = Field(None, repr=False)
    read_key: str | None = Field(None, repr=False)
    public: bool = False
    cors_origins: Annotated[list[str], NoDecode] = []

    # Limits on queries
    max_body_bytes: PositiveInt = 32 * MIB
    max_batch: PositiveInt = 100_000
    max_text_length: PositiveInt = 1_000_000
    max_k: PositiveInt = 10_000
    max_reply_values: PositiveInt = 10_000_000
    max_query_seconds: PositiveFloat = 30
    max_nesting: PositiveInt = 32
    max_in_flight: PositiveInt = 256
    memory_budget_bytes: PositiveInt = 4 * GIB

    # Limits on training
    max_upload_bytes: PositiveInt = 100 * GIB
    max_unpacked_bytes: PositiveInt = 1024 * GIB
    max_queued_jobs: PositiveInt = 1000
    write_retention_seconds: PositiveFloat = 300

    # The trainer
    lease_seconds: PositiveFloat = 20
    checkpoint_seconds: PositiveFloat = 30
    max_tries: PositiveInt = 5
    trainer_nice: int = Field(10, ge=0, le=19)
    webhooks: Annotated[dict[str, Webhook], NoDecode] = Field({}, repr=False)

    # Logs
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("public")
    @classmethod
    def _has_no_read_key(cls, public: bool, info: ValidationInfo) -> bool:
        if public and info.data.get("read_key"):
            raise ValueError("it opens the queries that WORDKILN_READ_KEY guards; unset one")
        return public

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("webhooks", mode="before")
    @classmethod
    def _parse_json(cls, value: Any) -> Any:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            example = '{"ops": {"url": "https://example.com/hook", "secret": "whsec_..."}}'
            raise ValueError(f"it must be JSON, such as {example}") from None

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "wordkiln.db"

    @property
    def admin_key_file(self) -> Path:
        return self.data_dir / "admin.key"

    def find_admin_key(self) -> str | None:
        """The key that was set, or else the one in the data folder, if this account may read it."""
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            return self.admin_key or self.admin_key_file.read_text(encoding="utf-8").strip() or None
        return None

    def ensure_admin_key(self, suggestion: str | None = None) -> str:
        """Return the admin key. If there is none, store `suggestion` or a random key first."""
        if key := self.find_admin_key():
            return key
        self.data_dir.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self.admin_key_file, os.O_RDWR | os.O_CREAT, 0o600)
        # Servers that start together must agree.
        with os.fdopen(descriptor, "r+", encoding="utf-8") as file, locked(self.admin_key_file):
            if not (key := file.read().strip()):
                key = suggestion or f"wk-{secrets.token_urlsafe(32)}"
                print(key, file=file, flush=True)
                os.fsync(file.fileno())
        return key

    def for_folder(self, folder: Path) -> "Settings":
        """These settings, for a service that keeps everything in one data folder."""
        local = {"data_dir": folder.absolute(), "database_url": None, "store_url": None}
        return self.model_copy(update=local)

    def environment(self) -> dict[str, str]:
        """Return this process's environment, changed so that a child gets the same settings."""
        variables = dict(os.environ)
        for name, value in self.model_dump(mode="json").items():
            text = ",".join(value) if isinstance(value, list) else str(value)
            if isinstance(value, dict):
                text = json.dumps(value)
            variables[f"WORDKILN_{name.upper()}"] = "" if value is None else text
        return variables
