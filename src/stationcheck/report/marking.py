"""Lays a body out for reading, and sets the offending value apart."""

import json
from collections.abc import Iterator
from itertools import groupby

from stationcheck.engine.verdicts.records import CUT, STATUS
from stationcheck.errors import printable
from stationcheck.jsondata import JsonPath, pointer
from stationcheck.report.bodies import parse_body

Piece = tuple[str, bool]
"""Text, and whether it is the offending part."""


def laid_out(body: str, offending: str | None = None) -> list[Piece]:
    try:
        value = parse_body(body)
    except ValueError:
        lines = body.replace("\r\n", "\n").split("\n")
        return [("\n".join(map(printable, lines)), offending == "")]
    is_cut = body.endswith(CUT)
    # A Problem's code says more than its status.
    wanted = "/type" if offending == STATUS and _has_type(value) else offending
    pieces = [*_pieces(value, (), wanted, is_cut), *([(f"\n{CUT}", False)] if is_cut else [])]
    runs = groupby(pieces, key=lambda piece: piece[1])
    return [("".join(text for text, _ in run), marked) for marked, run in runs]


def _has_type(value: object) -> bool:
    """A Problem's is a URI, where another body's `type` is an ordinary member."""
    return isinstance(value, dict) and "/" in str(value.get("type"))


def _pieces(value: object, path: JsonPath, wanted: str | None, is_cut: bool) -> Iterator[Piece]:
    here = pointer(path)
    if here == wanted:
        yield from ((text, True) for text, _ in _pieces(value, path, None, is_cut))
        return
    if not isinstance(value, dict | list):
        yield _scalar(value), False
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    inner = list(value.items()) if isinstance(value, dict) else list(enumerate(value))
    margin = "\n" + "  " * len(path)
    yield opening, False
    for index, (name, member) in enumerate(inner):
        label = f"{_scalar(name)}: " if isinstance(name, str) else ""
        yield f"{',' if index else ''}{margin}  {label}", False
        yield from _pieces(member, (*path, name), wanted, is_cut)
    parent, _, last = (wanted or "").rpartition("/")
    # Past a cut, a member may only seem to be absent.
    is_due = bool(last) and parent == here and isinstance(value, dict) and not is_cut
    is_absent = is_due and all(pointer((*path, name)) != wanted for name, _ in inner)
    if is_absent:
        yield f"{margin}  ", False
        yield f"(no {printable(last)})", True
    yield (margin if inner or is_absent else "") + closing, False


def _scalar(value: object) -> str:
    return printable(json.dumps(value, ensure_ascii=False))
