"""JSON values as every layer reads and compares them."""

import json
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import jiter
import orjson

JsonObject = dict[str, Any]
JsonPath = tuple[str | int, ...]

MAX_DEPTH = 200  # jiter's own limit


def _as_float(value: object) -> float:
    if isinstance(value, Decimal):
        return float(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")


_COMPACT = json.JSONEncoder(
    ensure_ascii=False, sort_keys=True, default=_as_float, separators=(",", ":")
)


def parse_json(data: bytes, *, exact: bool = False) -> Any:
    """Raises ValueError for bad JSON, duplicate keys, NaN and nesting past MAX_DEPTH.

    `exact` reads fractions as decimals, where a float would round, or read 1e999 as infinity.
    """
    return jiter.from_json(
        data,
        allow_inf_nan=False,
        catch_duplicate_keys=True,
        cache_mode="keys",  # values seldom repeat, so looking them up costs more than it saves
        float_mode="decimal" if exact else "float",
    )


def is_too_deep(error: ValueError) -> bool:
    return str(error).startswith("recursion limit exceeded")


def show_json(value: object) -> str:
    return _COMPACT.encode(value)


def json_bytes(value: object) -> bytes:
    """As `show_json`, but many times faster, and only for integers that fit 64 bits."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS)


def json_text(value: object) -> str:
    return json_bytes(value).decode()


def json_size(value: object) -> int:
    """Its bytes as compact JSON, which the order of members does not change."""
    return len(jiter.to_json(value))


def same_json(left: object, right: object) -> bool:
    """Equality in JSON's terms: Python's own would take true, 1 and 1.0 for one value."""
    return left == right and _has_same_types(left, right)


def _has_same_types(left: Any, right: Any) -> bool:
    if isinstance(left, dict):
        return all(type(v) is str or _has_same_types(v, right[n]) for n, v in left.items())
    if isinstance(left, list):
        return all(map(_has_same_types, left, right))
    return isinstance(left, str) or type(left) is type(right)


def pointer(path: JsonPath) -> str:
    """The RFC 6901 pointer to a place in a value."""
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def path_to(value: Any, part: object) -> JsonPath | None:
    """Where that very object or list stands within `value`."""
    if value is part:
        return ()
    inner: Iterable[tuple[str | int, Any]] = (
        value.items() if isinstance(value, dict) else enumerate(elements(value))
    )
    for name, member in inner:
        if isinstance(member, dict | list) and (rest := path_to(member, part)) is not None:
            return (name, *rest)
    return None


def present(**optional: Any) -> JsonObject:
    return {name: value for name, value in optional.items() if value is not None}


def members(value: Any) -> JsonObject:
    """For foreign JSON: whatever is no object has no members."""
    return value if isinstance(value, dict) else {}


def elements(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def innermost(value: Any, has_it: Callable[[Any], object]) -> JsonPath:
    inner: Iterable[tuple[str | int, Any]] = members(value).items() or enumerate(elements(value))
    for name, member in inner:
        if has_it(member):
            return (name, *innermost(member, has_it))
    return ()
