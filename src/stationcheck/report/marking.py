"""Lays a body out for reading, and sets the offending value apart. No cut is hidden."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

from stationcheck.engine.verdicts.abridging import gap, size_of_gap
from stationcheck.engine.verdicts.records import (
    CUT,
    IN_HEADER,
    IN_REQUEST,
    IN_REQUEST_HEADER,
    STATUS,
    URL,
    Exchange,
    Result,
    Screenshot,
    Timeline,
)
from stationcheck.errors import printable
from stationcheck.jsondata import pointer
from stationcheck.report.bodies import parse_body

_LONGEST_SHOWN = 240
_LONGEST_WHOLE = 600
"""To mark all of anything longer is to mark nothing."""
_LONG_QUERY_VALUE = re.compile(r"([?&](?:after|before|cursor)=[^&]{20})([^&]{60,})(?=[^&]{16})")


class Look(Enum):
    PLAIN = auto()
    OFFENDING = auto()
    GAP = auto()


Piece = tuple[str, Look]


@dataclass(frozen=True)
class Spot:
    """What is marked, in words."""

    where: str
    shown: str


def place_in(result: Result) -> str | None:
    """A short observation is itself what was found wrong."""
    last = result.evidence[-1] if result.evidence else None
    if result.offending is None and last and not isinstance(last, Exchange | Timeline | Screenshot):
        return "" if len(last.value) <= _LONGEST_WHOLE else None
    return result.offending


def spot_of(result: Result) -> Spot | None:
    """None if the evidence does not show the offending value, or the place where one is missing."""
    place = place_in(result)
    if place is None or not result.evidence:
        return None
    if not isinstance(last := result.evidence[-1], Exchange):
        return _spot_in(last.value, place, last.name)
    if place == STATUS:
        return Spot("the status", str(last.status or "none"))
    if place == URL:
        return Spot("the request", f"{last.method} {last.url}")
    for prefix, read in ((IN_HEADER, last.header), (IN_REQUEST_HEADER, last.request_header)):
        if place.startswith(prefix):
            return Spot(f"the {place}", read(place.removeprefix(prefix)) or "(none)")
    if place.startswith(IN_REQUEST):
        return _spot_in(last.request_body, place.removeprefix(IN_REQUEST), "the request")
    return _spot_in(last.response_body, place, "the answer")


def spot_lines(result: Result) -> list[tuple[str, str]]:
    """For formats that outline a body, and may leave the value out. The status is always there."""
    spot = None if result.offending in (None, STATUS, URL) else spot_of(result)
    return [("wrong", f"{spot.where}: {spot.shown}")] if spot else []


def _spot_in(body: str, place: str, name: str) -> Spot | None:
    marked = "".join(text for text, look in laid_out(body, place) if look is Look.OFFENDING)
    if not marked or (not place and len(body) > _LONGEST_WHOLE):
        return None
    shown = " ".join(marked.split())
    shown = shown if len(shown) <= _LONGEST_SHOWN else f"{shown[:_LONGEST_SHOWN]} {CUT}"
    return Spot(f"{place} of {name}" if place else name, shown)


def laid_out(body: str, offending: str | None = None) -> list[Piece]:
    is_cut = body.endswith(CUT)
    try:
        value = parse_body(body)
    except ValueError:
        lines = body.replace("\r\n", "\n").split("\n")
        pieces = [piece for line in lines for piece in (("\n", Look.PLAIN), *_frame(line))][1:]
        pieces = pieces if body.removesuffix(CUT) else [("(nothing)", Look.PLAIN)]
        if offending == "":
            pieces = [(text, Look.OFFENDING) for text, _ in pieces]
    else:
        # A Problem's code says more than its status.
        wanted = "/type" if offending == STATUS and _has_type(value) else offending
        pieces = list(_pieces(value, "", wanted, is_open=is_cut))
    pieces += [(f"\n{CUT}", Look.GAP)] * is_cut
    runs = groupby(pieces, key=lambda piece: piece[1])
    return [("".join(text for text, _ in run), look) for look, run in runs]


def _frame(line: str) -> Iterable[Piece]:
    """One line of a stream, or of any text."""
    if line.startswith("{"):
        with suppress(ValueError):
            return _pieces(parse_body(line), "", None, is_open=line.endswith(CUT))
    return [(printable(line.removesuffix(CUT)), Look.PLAIN)]


def short_url(url: str) -> list[Piece]:
    """Both ends of a long value in its query are enough to tell two cursors apart."""
    parts = _LONG_QUERY_VALUE.split(url)
    pieces = [(parts[0], Look.PLAIN)]
    for start, middle, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        pieces += [(start, Look.PLAIN), (gap(len(middle), "character"), Look.GAP)]
        pieces.append((rest, Look.PLAIN))
    return pieces


def _has_type(value: object) -> bool:
    """A Problem's is a URI, where another body's `type` is an ordinary member."""
    return isinstance(value, dict) and "/" in str(value.get("type"))


def _pieces(value: Any, here: str, wanted: str | None, *, is_open: bool) -> Iterator[Piece]:
    """`is_open` is for a value within which the body was cut, and which has no end therefore."""
    if here == wanted:
        whole = _pieces(value, here, None, is_open=is_open)
        yield from ((text, Look.OFFENDING) for text, _ in whole)
        return
    if not isinstance(value, dict | list):
        yield (value, Look.GAP) if size_of_gap(value) else (_scalar(value), Look.PLAIN)
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    margin, inner = "\n" + "  " * here.count("/"), list(_members(value))
    yield opening, Look.PLAIN
    for index, (name, member) in enumerate(inner):
        yield f"{',' if index else ''}{margin}  ", Look.PLAIN
        if name is None:
            yield member, Look.GAP
            continue
        yield f"{_scalar(name)}: " if isinstance(name, str) else "", Look.PLAIN
        is_last = index == len(inner) - 1
        yield from _pieces(member, here + pointer((name,)), wanted, is_open=is_open and is_last)
    # Past a cut, a member may only seem to be absent.
    missing = None if is_open else _missing(here, wanted, [name for name, _ in inner])
    if missing:
        yield f"{margin}  ", Look.PLAIN
        yield missing, Look.OFFENDING
    if not is_open:
        yield (margin if inner or missing else "") + closing, Look.PLAIN


def _members(value: dict[str, Any] | list[Any]) -> Iterator[tuple[str | int | None, Any]]:
    """Each with its name or its index in the whole. A gap has neither."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield (None, name) if size_of_gap(name, "member") else (name, member)
        return
    index = 0
    for item in value:
        skipped = size_of_gap(item, "item")
        yield None if skipped else index, item
        index += skipped or 1


def _missing(here: str, wanted: str | None, names: list[str | int | None]) -> str | None:
    """Words for what is due within this value, and is not there. "-" is the end of a list."""
    if not wanted or not wanted.startswith(f"{here}/"):
        return None
    rest = wanted.removeprefix(f"{here}/")
    step = "/" + rest.partition("/")[0]
    if any(name is not None and pointer((name,)) == step for name in names):
        return None
    due = rest.removesuffix("-").removesuffix("/")
    return f"(no {printable(due)})" if due else "(one is missing)"


def _scalar(value: object) -> str:
    return printable(json.dumps(value, ensure_ascii=False))
