"""Data that is lawful, and that stores and serializers are known to trip over."""

from functools import reduce

from stationcheck.arkret.protocol.canonical import MAX_INTEGER
from stationcheck.engine.verdicts.endings import Inconclusive, Unanswered
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.realms.streams import MARK_BYTES, Message, Stream

# Each stands alone, as a Station that refuses one must still be shown the others.
TEXTS = {
    "nul": "a\0b",
    "astral": "\N{GRINNING FACE}\U00020000",
    "line_ends": "a\u2028b\u0085c",
    "controls": "a\tb\x1b[0m\x7f",
    "markup": "<a href='x'>&amp;\"%41+\\u0041",
    "spaces": " a  b ",
    "accents": "Ærøskøbing ß İ 日本語",
}
CONTENTS: dict[str, JsonObject] = {
    **{name: {"text": text, text: [text]} for name, text in TEXTS.items()},
    "newlines": {"text": "a\nb\r\nc"},
    "nulls": {"gone": None, "inner": {"gone": None, "list": [None, {"gone": None}]}},
    "empties": {"": "", "object": {}, "list": [], "zero": 0, "no": False},
    "numbers": {"most": MAX_INTEGER, "least": -MAX_INTEGER, "wide": 2**32, "digits": "007"},
    "lookalikes": {"id": 1, "ID": 2, "a.b": 3, "a": {"b": 4}, "$ref": 5, "__proto__": {"x": 6}},
    "dates": {"at": "2027-01-05T10:00:00+01:00", "flag": "true", "json": '{"a":null}'},
    "key_order": {"\uff01": 1, "\U00010000": 2},
    "many_members": {f"member_{number}": [number] * 2 for number in range(150)},
    "long_list": {"items": list(range(150))},
    "deep": reduce(lambda inner, _: {"in": [inner]}, range(20), JsonObject()),
    "envelope_names": {"kind": "x", "sender_device_id": "x", "expires_at": 0, "unsigned": {}},
}


async def post(stream: Stream, by: Device, text: str | None = None) -> None:
    await _post_or_else(stream, 1, by, text or by.random.choice(list(TEXTS.values())), plain="")


async def post_long(stream: Stream, count: int, size: int) -> list[Message]:
    """Of `size` bytes each and, if the adapter takes that, of far fewer characters."""
    room = size - MARK_BYTES - 1
    wide = "\N{HIRAGANA LETTER A}" * (room // 3)
    return await _post_or_else(stream, count, stream.host, wide, plain="x" * room)


async def _post_or_else(
    stream: Stream, count: int, by: Device, text: str, *, plain: str
) -> list[Message]:
    """An adapter has no way to say that the Station refused a text, but to fail."""
    try:
        return await stream.post(count, by, text)
    except Unanswered:
        raise
    except Inconclusive:
        return await stream.post(count, by, plain)
