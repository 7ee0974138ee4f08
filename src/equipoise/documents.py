"""Reading YAML and JSON into typed models, with one short message for a mistake."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WithJsonSchema
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from equipoise.errors import InputError, suggest

MAX_BYTES = 1_000_000


class Document(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


Model = TypeVar("Model", bound=BaseModel)


def as_number(value: Any) -> Any:
    """The number that a value spells, as an int if it is whole. Any other value is unchanged."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if whole else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean)]
Whole = Annotated[int, BeforeValidator(lambda v: _not_boolean(as_number(v)))]
# YAML reads a bare 1 or true as a number or a boolean, even where a name or a formula is meant.
Text = Annotated[
    str,
    BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v),
    WithJsonSchema({"type": ["string", "number"]}),
]


def read_yaml(path: str | Path) -> dict[str, Any]:
    try:
        content = YAML(typ="safe").load(_read(path))
    except DuplicateKeyError as error:
        key, line = str(error.problem).split(" with value")[0], error.problem_mark.line + 1
        raise InputError(f"{path}, line {line}: {key}; keep one of the two") from None
    except MarkedYAMLError as error:
        raise InputError(f"{path}, line {error.problem_mark.line + 1}: {error.problem}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} should hold keys with values")
    return content or {}


def read_stored(path: str | Path, kind: str, newest: int) -> dict[str, Any]:
    """Read a JSON file that Equipoise wrote, refusing another kind or a newer format."""
    try:
        content = json.loads(_read(path, limit=100 * MAX_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not an Equipoise {kind}: {error}") from None
    if not isinstance(content, dict) or content.get("format") != f"equipoise-{kind}":
        raise InputError(f"{path} is not an Equipoise {kind}")
    if content.get("format_version") not in range(1, newest + 1):
        version = content.get("format_version")
        raise InputError(f"{path} has format version {version}; upgrade Equipoise to open it")
    return content


def validated(model: type[Model], content: Any, where: str) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    keys = [str(key) for key in first["loc"] if isinstance(key, str) and "[" not in key]
    if first["type"] == "extra_forbidden":
        known = [name for inner in _models(model, len(keys) > 1) for name in inner.model_fields]
        problem = f"unknown key; {suggest(keys[-1], dict.fromkeys(known))}"
    elif first["type"] == "missing":
        problem = "is required"
    elif first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    else:
        problem = f"{first['msg'].removeprefix('Input ')}, not {str(first['input'])[:60]!r}"
    raise InputError(": ".join(filter(None, [where, ".".join(keys), problem])))


def _models(annotation: Any, nested: bool) -> Iterator[type[BaseModel]]:
    """The model itself, or the models that its fields hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if not nested:
            yield annotation
            return
        inner = [field.annotation for field in annotation.model_fields.values()]
    else:
        inner = list(get_args(annotation))
    for item in inner:
        yield from _models(item, False)


def _read(path: str | Path, limit: int = MAX_BYTES) -> str:
    try:
        if Path(path).stat().st_size > limit:
            raise InputError(f"{path} is past the limit of {limit:,} bytes")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
