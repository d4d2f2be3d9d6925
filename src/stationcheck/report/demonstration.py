"""Exchanges that passed, whole enough to implement from."""

import json
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

import jiter

from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.demonstration import Basis, Demonstration
from stationcheck.engine.verdicts.records import Evidence, Exchange, Headers
from stationcheck.report.terminal import Terminal
from stationcheck.report.wording import count

_LONGEST_STRING, _START_OF_STRING = 240, 60
_LONGEST_FILTER = 1000
_MOST_ITEMS = 8
_MOST_EARLIER = 8
_LONGEST_FLAT = 64
_OF_ANY_HTTP = {
    *("accept", "accept-encoding", "connection", "content-length", "date", "host", "server"),
    *("transfer-encoding", "user-agent"),
}
_REMARKS = {
    Basis.WATCHED: "Every answer that bears on the clause is held to it. This is one of them.",
    Basis.PRECEDING: "The check cites no single exchange. These were the last before it.",
}


def show_demonstration(terminal: Terminal, suite: Suite, shown: Demonstration) -> None:
    where = f"the embedded {suite.target_noun}, edition {suite.spec.edition.id}"
    terminal.prose("Played just now on ", where, ": ", (shown.case.id, "cyan"))
    terminal.prose(shown.case.description, indent=2)
    if earlier := [each for each in shown.earlier if isinstance(each, Exchange)]:
        terminal.line()
        terminal.line(("What led up to it", "bold"))
        if len(earlier) > _MOST_EARLIER:
            terminal.line(f"... {count(len(earlier) - _MOST_EARLIER, 'exchange')}", indent=2)
        for each in earlier[-_MOST_EARLIER:]:
            terminal.line(f"{each.method} {_path(each)}  {each.status or 'no answer'}", indent=2)
    if remark := _REMARKS.get(shown.basis):
        terminal.line()
        terminal.prose(remark)
    for exhibit in shown.exhibits:
        if exhibit.expected:
            terminal.line()
            terminal.prose(("Held: ", "bold"), exhibit.expected)
        for evidence in exhibit.evidence:
            for title, *lines in _sections(evidence):
                terminal.line()
                terminal.line((title, "bold"))
                for line in lines:
                    terminal.line(line, indent=2)


def _sections(evidence: Evidence) -> Iterator[list[str]]:
    if not isinstance(evidence, Exchange):
        yield [f"Observed: {evidence.name}", *_document(evidence.value)]
        return
    query = parse_qsl(evidence.url.partition("?")[2], keep_blank_values=True)
    yield [
        f"{evidence.method} {_path(evidence)}",
        *(f"{'&' if n else '?'}{name}={_shortened(v)}" for n, (name, v) in enumerate(query)),
        *_headers(evidence.request_headers),
        *_body(evidence.request_body),
    ]
    yield [
        f"Answer {evidence.status}" if evidence.status else "No answer",
        *_headers(evidence.response_headers),
        *_body(evidence.response_body),
    ]


def _path(exchange: Exchange) -> str:
    return re.sub("^[^/]*//[^/]*", "", exchange.url.partition("?")[0])


def _headers(headers: Headers) -> list[str]:
    return [f"{name}: {value}" for name, value in headers if name.lower() not in _OF_ANY_HTTP]


def _body(body: str) -> list[str]:
    """Our references write a document on one line, so several lines are a stream's frames."""
    documents = list(filter(None, body.split("\n")))
    lines = [line for each in documents[:_MOST_ITEMS] for line in _document(each)]
    if len(documents) > _MOST_ITEMS:
        lines.append(f"... {count(len(documents) - _MOST_ITEMS, 'more line')}")
    return lines


def _document(text: str) -> list[str]:
    for is_cut in (False, True):
        try:
            value = jiter.from_json(text.encode(), partial_mode=is_cut)
        except ValueError:
            continue
        if isinstance(value, dict | list):
            return [*_pretty(value).split("\n"), *["... (cut)"] * is_cut]
    return [_shortened(line) for line in text.split("\n")]


def _pretty(value: object) -> str:
    """Like indented JSON, but what fits on one line stays there."""
    if isinstance(value, dict):
        brackets = "{}"
        parts = [f"{json.dumps(name)}: {_pretty(each)}" for name, each in value.items()]
    elif isinstance(value, list):
        brackets, parts = "[]", [_pretty(each) for each in value[:_MOST_ITEMS]]
        parts += [f"... {len(value) - _MOST_ITEMS} more"] * (len(value) > _MOST_ITEMS)
    else:
        return json.dumps(_shortened(value) if isinstance(value, str) else value)
    flat = ", ".join(parts)
    if len(flat) <= _LONGEST_FLAT and "\n" not in flat:
        return brackets[0] + flat + brackets[1]
    inner = ",\n".join(parts).replace("\n", "\n  ")
    return f"{brackets[0]}\n  {inner}\n{brackets[1]}"


def _shortened(text: str) -> str:
    is_filter = text.startswith("{")
    if len(text) <= (_LONGEST_FILTER if is_filter else _LONGEST_STRING):
        return text
    return f"{text[:_START_OF_STRING]}... ({len(text):,} characters)"
