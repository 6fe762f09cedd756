"""Settings and stored JSON, checked by pydantic against their annotations. A mistake is a one-line InputError."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema, Strict, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, core_schema

from schwimmen_env.errors import InputError, one_of

Value = TypeVar("Value")


def _as_int(value: object) -> object:
    return int(value) if isinstance(value, float | np.integer) and float(value).is_integer() else value  # `steps = 1e6`


Whole = Annotated[int, Strict(), Field(ge=0), BeforeValidator(_as_int)]
Count = Annotated[Whole, Field(ge=1)]
Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Flag = Annotated[bool, Strict()]
Listed = Annotated[Sequence[Value], AfterValidator(tuple)]
Unchecked = Annotated[Value, GetPydanticSchema(lambda *_: core_schema.any_schema())]

_WANTED = {"int_type": "a whole number", "float_type": "a number", "bool_type": "true or false", "string_type": "text"}
_WANTED |= dict.fromkeys(("sequence_str", "is_instance_of", "list_type", "tuple_type"), "a list")
_adapter = cache(TypeAdapter[Any])


def validated(kind: Any, value: object, name: str = "") -> Any:
    """`value` as any type that pydantic knows. The error names the first place at fault, starting from `name`."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
    place, cause = ".".join(map(str, (name, *first["loc"]))).strip("."), first.get("ctx", {}).get("error")
    if cause or not (first["type"] in _WANTED or first["msg"].startswith("Input should be ")):
        raise InputError(f"{place}: {cause or first['msg'].lower()}".removeprefix(": "))
    wanted = _WANTED.get(first["type"]) or first["msg"].removeprefix("Input should be ")
    huge = isinstance(first["input"], int) and first["input"].bit_length() > 256  # Python may refuse to print it
    raise InputError(f"{place or 'it'} must be {wanted}, not {'a number that large' if huge else repr(first['input'])}")


@dataclass(frozen=True)
class CheckedSettings:
    """The base of a frozen dataclass that checks its fields. A field of such a type takes a mapping too."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, validated(field.type, getattr(self, field.name), field.name))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any] | Self) -> Self:
        """From a mapping, as in a file. Any letter case and `-` for `_` are fine; an unknown key is refused."""
        if isinstance(settings, cls):
            return settings
        known = [field.name for field in fields(cls)]
        if not isinstance(settings, Mapping):
            raise InputError(f"expected a table with some of {', '.join(known)}, not {settings!r}")
        names = [one_of("setting", str(key).replace("-", "_"), known) for key in settings]
        if twice := [key for key, name in zip(settings, names, strict=True) if names.count(name) > 1]:
            raise InputError(f"a setting is given twice among {', '.join(twice)}")
        return cls(**dict(zip(names, settings.values(), strict=True)))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.from_settings)
