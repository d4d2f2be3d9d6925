"""The library's errors. It makes all of a value's at once, each with a copy of what it is about."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from jsonschema_rs import ValidationError, ValidationErrorKind, Validator

from stationcheck.jsondata import JsonPath
from stationcheck.memory import has_room

Kind: Any = ValidationErrorKind  # the library's stubs leave out the constructors

_MOST_VALUES_FOR_ALL_ERRORS = 50_000
_BYTES_PER_VALUE = 1500  # of an error, and more than its copy of an object takes
_CHARACTERS_PER_VALUE = 1000


def errors_at_once(validator: Validator, value: Any) -> Iterable[ValidationError]:
    """Of an invalid value. A large one gets only its first."""
    count = count_values(value)
    if count <= _MOST_VALUES_FOR_ALL_ERRORS:
        return validator.iter_errors(value)
    if not has_room(count * _BYTES_PER_VALUE):
        cause = "the value is not valid, and there is not enough memory to say why"
        return [made(Kind.Custom("schema", cause), value, message=cause)]
    try:
        validator.validate(value)
    except ValidationError as error:
        return [error]
    return []


def count_values(value: Any, enough: float = float("inf")) -> int:
    """It stops once it is past `enough`. A long string counts as several."""
    count, waiting = 1, [iter([value])]
    while waiting and count <= enough:
        for each in waiting[-1]:
            if isinstance(each, str):
                count += len(each) // _CHARACTERS_PER_VALUE
            elif each and isinstance(each, dict | list):
                count += len(each)
                waiting.append(iter(each.values() if isinstance(each, dict) else each))
                break
        else:
            waiting.pop()
    return count


def made(
    kind: ValidationErrorKind,
    value: Any,
    path: JsonPath = (),
    *,
    message: str = "",
    location: str | None = None,
) -> ValidationError:
    return ValidationError(message, "", [], list(path), [], kind, value, location)


def moved(error: ValidationError, path: JsonPath) -> ValidationError:
    """The error of a value, now that this stands at `path` in a larger one."""
    kind = error.kind
    if isinstance(kind, Kind.AnyOf | Kind.OneOfNotValid):
        branches = []
        for branch in kind.context:  # with no comprehension, which would cost a frame each level
            branches.append(list(map(moved, branch, repeat(path))))
        kind = type(kind)(branches)
    at, location = (*path, *error.instance_path), error.absolute_keyword_location
    return made(kind, error.instance, at, message=error.message, location=location)
