"""Gives a breach its past: who did what before it, and the exchange from which the duty came."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from urllib.parse import unquote

from stationcheck.engine.verdicts.abridging import MOST_CHARACTERS, around
from stationcheck.engine.verdicts.records import Evidence, Exchange, Result, Timed
from stationcheck.jsondata import innermost, parse_json, pointer, show_json

_MOST_STEPS = 10
_LAST_READS = 3
_MOST_SEARCHED = 300
_NAME = re.compile(r"[\w.:-]{16,200}", re.ASCII)
_CODE = re.compile(r'"type": ?"[^"]*/([\w-]+)"')
_NUMBER = re.compile(r'"(\w*(?:revision|_position))": ?(\d{1,18})\b')


@dataclass(frozen=True)
class Deed:
    """Something that was done beside the target's HTTP, such as a hook or a driver's call."""

    started: float
    who: str
    what: str


def with_its_past(result: Result, past: Sequence[Timed | Deed], found_at: float) -> Result:
    """`past` is in the order of time."""
    if not result.is_breach:
        return result
    past = [step for step in past if step.started <= found_at]
    cited = [each for each in result.evidence if isinstance(each, Exchange)]
    ends = [n for n, step in enumerate(past) if cited and _is(step, cited[-1])]
    # What an observation shows may have been done after the exchange that is cited.
    is_open = cited and result.evidence[-1] is not cited[-1]
    until = past[: ends[0] + 1] if ends and not is_open else past
    duty = _duty(result, cited, until[-_MOST_SEARCHED:]) if len(cited) < 2 else None
    evidence: tuple[Evidence, ...] = (*filter(None, [duty]), *result.evidence)
    return replace(result, evidence=evidence, steps=tuple(_steps(until)))


def _is(step: Timed | Deed, exchange: Exchange) -> bool:
    """A frame has an exchange of its own, but the very headers of its request."""
    return isinstance(step, Timed) and step.exchange.request_headers is exchange.request_headers


def _changes(step: Timed | Deed) -> bool:
    return isinstance(step, Deed) or step.exchange.method != "GET"


def _duty(result: Result, cited: list[Exchange], past: Sequence[Timed | Deed]) -> Exchange | None:
    """The last accepted request that names what the breach is about, or else whoever issued that.

    It goes by the rarest name, as an account's id is in everything.
    """
    said = [result.expected or "", *(_own_part(each.url) for each in cited)]
    said += [each.value for each in result.evidence if not isinstance(each, Exchange)]
    names = {name for name in _NAME.findall(" ".join(said)) if not re.fullmatch("[a-z_]+", name)}
    timed = (step for step in past if isinstance(step, Timed))
    earlier = [s.exchange for s in timed if not any(_is(s, each) for each in cited)]
    earlier = [each for each in earlier if 200 <= each.status < 300]
    asking = [
        (each, unquote(each.url) + each.request_body) for each in earlier if each.method != "GET"
    ]
    issuing = [(each, each.response_body) for each in reversed(earlier)]
    for candidates in (asking, issuing):
        counts = Counter(name for _, text in candidates for name in names if name in text)
        if name := min(counts, key=lambda each: (counts[each], -len(each), each), default=None):
            last = [each for each, text in candidates if name in text][-1]
            sent, answered = (_around(b, name) for b in (last.request_body, last.response_body))
            return replace(last, request_body=sent, response_body=answered)
    return None


def _around(body: str, name: str) -> str:
    """A report keeps only the start of a long body, or of a stream."""
    if len(body) > MOST_CHARACTERS and name in body:
        for text in (body, next(line for line in body.split("\n") if name in line)):
            with suppress(ValueError):
                value = parse_json(text.encode())
                return around(value, pointer(innermost(value, lambda v: name in show_json(v))))
    return body


def _own_part(url: str) -> str:
    """Its query, and the last of its path if that is an id or a key rather than a word."""
    path, _, query = url.partition("?")
    last = path.rpartition("/")[2]
    return unquote(f"{'' if last.replace('_', '').replace('-', '').isalpha() else last} {query}")


def _steps(past: Sequence[Timed | Deed]) -> Iterator[str]:
    """The last that changed something, and the last few of any kind. Repeats count as one."""
    chosen = [s for n, s in enumerate(past) if _changes(s) or n >= len(past) - _LAST_READS]
    runs = [(line, len(list(run))) for line, run in groupby(map(_line, chosen[-_MOST_SEARCHED:]))]
    if earlier := len(chosen) - sum(times for _, times in runs[-_MOST_STEPS:]):
        yield f"({earlier} earlier steps)"
    for line, times in runs[-_MOST_STEPS:]:
        yield line if times == 1 else f"{line} ({times} times)"


def _line(step: Timed | Deed) -> str:
    if isinstance(step, Deed):
        return f"{step.who}: {step.what}"
    exchange = step.exchange
    path = "/".join(unquote(exchange.url.partition("?")[0]).split("/")[3:][-2:])
    asked = f"{exchange.sender or 'the runner'}: {exchange.method} {path}"
    asked += ", with a cursor" * bool(re.search(r"[?&](after|cursor)=", exchange.url))
    asked += _first_number(exchange.request_body)
    if not exchange.status:
        return f"{asked} → no answer"
    code = _CODE.search(exchange.response_body[:500]) if exchange.status >= 400 else None
    is_stream = (
        "ndjson" in (exchange.header("Content-Type") or "") or "\n{" in exchange.response_body
    )
    told = "" if is_stream else _first_number(exchange.response_body)
    return f"{asked} → {exchange.status}{f' {code[1]}' if code else ''}{told}"


def _first_number(body: str) -> str:
    found = _NUMBER.search(body) if len(_NUMBER.findall(body)) < _LAST_READS else None
    return f", {found[1]} {found[2]}" if found else ""
