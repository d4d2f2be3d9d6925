"""Requests and responses, short enough to read in a terminal. The report holds the rest."""

import json
import re

import jiter

from stationcheck.engine.verdicts.records import CUT, Evidence, Observation, Screenshot, Timeline

_LONGEST_BODY = 400
_LONGEST_STRING = 56
_SEVERAL_FRAMES = re.compile(rb"\{.*\}\r?\n\s*[^\s,}]")


def evidence_lines(evidence: Evidence) -> list[tuple[str, str]]:
    """Each with its label."""
    if isinstance(evidence, Timeline):
        return [("timeline", evidence.name), *(("", line) for line in evidence.value.splitlines())]
    if isinstance(evidence, Screenshot):
        return [("observed", f"a screenshot of {evidence.name}, {evidence.value}")]
    if isinstance(evidence, Observation):
        return [("observed", f"{evidence.name}: {_response_outline(evidence.value)}")]
    sender = f", from {evidence.sender}" if evidence.sender else ""
    lines = [
        ("request", f"{evidence.method} {_path_outline(evidence.url)}{sender}"),
        ("", request_outline(evidence.request_body)),
        ("response", f"{evidence.status} {_response_outline(evidence.response_body)}".strip()),
    ]
    return [(label, text) for label, text in lines if text]


def parse_body(body: str) -> object:
    """As much as there is of one that was cut. Raises ValueError if it is not JSON."""
    data = body.removesuffix(CUT).encode()
    if body.endswith(CUT) and _SEVERAL_FRAMES.match(data):  # it would stop at the first in silence
        raise ValueError("a stream of several frames")
    return jiter.from_json(data, partial_mode=body.endswith(CUT), catch_duplicate_keys=True)


def _path_outline(url: str) -> str:
    """Without the origin, and with only the start of a long query value such as a cursor."""
    path = re.sub("^[^/]*//[^/?#]*", "", url)  # no parser takes a host that has been redacted
    return re.sub(r"([?&]\w+=[^&]{20})[^&]{40,}", r"\1...", path)


def request_outline(body: str) -> str:
    """We wrote it, so its wrappers and proofs are no news: show the way to its numbers."""
    return _outline(body, focused=True)


def _response_outline(body: str) -> str:
    return _outline(body, focused=False)


def _outline(body: str, focused: bool) -> str:
    try:
        text = _render(parse_body(body), focused, depth=0)
        text = f"{text.rstrip(']}')} {CUT}" if body.endswith(CUT) else text
    except ValueError:
        text = body
    return text if len(text) <= _LONGEST_BODY else f"{text[:_LONGEST_BODY]}..."


def _render(value: object, focused: bool, depth: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_render(item, focused, depth + 1) for item in value)}]"
    if isinstance(value, str) and len(value) > _LONGEST_STRING:
        value = f"{value[: _LONGEST_STRING - 3]}..."
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if depth and len(value) > 2 and _is_all_text(value):
        return "{...}"  # ids, proofs and envelopes
    inner = {n: v for n, v in value.items() if isinstance(v, dict) and not _is_all_text(v)}
    shown = inner if focused and inner and depth else value
    members = [f"{json.dumps(n)}: {_render(v, focused, depth + 1)}" for n, v in shown.items()]
    if len(shown) < len(value):
        members.append("...")
    return "{" + ", ".join(members) + "}"


def _is_all_text(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_all_text, value.values()))
    return isinstance(value, str)
