"""The base class and the field types of a job's description."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_FILES = 100_000
MAX_LISTED = 1_000_000

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_ALIAS = r"(?:[A-Za-z]|[0-9]+[A-Za-z._-])[A-Za-z0-9._-]*"

ModelName = Annotated[str, Field(pattern=f"^{_NAME}$", max_length=100)]
AliasName = Annotated[str, Field(pattern=f"^{_ALIAS}$", max_length=100)]
RefText = Annotated[str, Field(pattern=f"^{_NAME}(@{_NAME})?$", max_length=201)]
FileName = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=255)]


class Spec(BaseModel):
    """An immutable group of settings that refuses unknown fields."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
