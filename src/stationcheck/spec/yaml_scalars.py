"""YAML 1.2's core schema. PyYAML follows 1.1, which retypes `no`, `010` and dates."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

TAG = "tag:yaml.org,2002:"

_SCALARS: dict[str, tuple[re.Pattern[str], Callable[[str], Any]]] = {
    f"{TAG}null": (re.compile(r"~|null|Null|NULL|"), lambda _: None),
    f"{TAG}bool": (
        re.compile(r"true|True|TRUE|false|False|FALSE"),
        lambda text: text.lower() == "true",
    ),
    f"{TAG}int": (
        re.compile(r"[-+]?[0-9]{1,4000}|0o[0-7]{1,4000}|0x[0-9a-fA-F]{1,3000}"),
        lambda text: int(text, 0 if text[:2] in ("0o", "0x") else 10),
    ),
    f"{TAG}float": (
        re.compile(
            r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
            r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
        ),
        lambda text: math.nan if text[-1].isalpha() else float(text),
    ),
    f"{TAG}str": (re.compile(r"[^\ud800-\udfff]*"), str),
}


def value_of(text: str, tag: str | None, *, is_plain: bool, exact: bool) -> Any:
    """`exact` reads fractions as decimals. Raises ValueError for what JSON cannot hold."""
    if tag is None and is_plain:
        tag = next((name for name, (form, _) in _SCALARS.items() if form.fullmatch(text)), None)
    tag = f"{TAG}str" if tag in (None, "!") else str(tag)
    if tag not in _SCALARS or not _SCALARS[tag][0].fullmatch(text):
        raise ValueError(f"JSON has no such value (read as {tag})")
    value = _SCALARS[tag][1](text)
    if isinstance(value, float) and exact and not math.isnan(value):
        try:
            return Decimal(text)
        except ArithmeticError:
            raise ValueError("the exponent of this number is too large") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("JSON has no NaN or infinity")
    return value
