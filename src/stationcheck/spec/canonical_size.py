"""x-arkret-max-canonical-bytes, the one keyword of Arkret's own that sets a limit."""

import json
import math
from typing import Any

import jiter

KEYWORD = "x-arkret-max-canonical-bytes"

_MOST_GROWTH = 6  # RFC 8785 writes 1e+20 with 21 digits


def is_limit(value: object) -> bool:
    return type(value) is int and value >= 0


class MaxCanonicalBytes:
    def __init__(self, _schema: dict[str, Any], limit: int, _path: list[str | int]) -> None:
        self._limit = limit

    def validate(self, instance: Any) -> None:
        compact = jiter.to_json(instance, fallback=float)
        size = len(compact)
        if size * _MOST_GROWTH <= self._limit:
            return
        # Compact JSON is as long as canonical JSON, but for how it writes fractions.
        fractions: list[str] = []
        json.loads(compact, parse_float=fractions.append, object_pairs_hook=bool)
        size += sum(_canonical_length(text) - len(text) for text in fractions)
        if size > self._limit:
            raise ValueError(f"{size:,} bytes as canonical JSON, over the limit of {self._limit:,}")


def _canonical_length(fraction: str) -> int:
    import rfc8785

    return len(rfc8785.dumps(float(fraction))) if math.isfinite(float(fraction)) else len(fraction)
