"""Validation of settings that users type."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from signscribe.errors import SignscribeError, unknown_name


class Settings(BaseModel):
    """A group of settings in which an unknown key or a value of the wrong type is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        for key in values:
            if key not in cls.model_fields:
                raise unknown_name("setting", str(key), cls.model_fields)
        try:
            return cls(**values)
        except ValidationError as error:
            raise invalid_setting(error) from None


def invalid_setting(error: ValidationError, key: str | None = None) -> SignscribeError:
    problem = error.errors()[0]
    key = key or ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return SignscribeError(f"The setting {key} is required.")
    return SignscribeError(f"The setting {key} cannot be {problem['input']!r}: {problem['msg']}.")
