"""Requests and responses, short enough to read in a terminal. The report holds the rest."""

import json
import re
from urllib.parse import urlsplit

import jiter

from stationcheck.engine.redaction import CUT

_LONGEST_BODY = 400
_LONGEST_STRING = 56


def path_outline(url: str) -> str:
    """Without the origin, and with only the start of a long query value such as a cursor."""
    path = urlsplit(url)._replace(scheme="", netloc="").geturl()
    return re.sub(r"([?&]\w+=[^&]{20})[^&]{40,}", r"\1...", path)


def request_outline(body: str) -> str:
    """We wrote it, so its wrappers and proofs are no news: show the way to its numbers."""
    return _outline(body, focused=True)


def response_outline(body: str) -> str:
    return _outline(body, focused=False)


def _outline(body: str, focused: bool) -> str:
    try:
        text = _render(
            jiter.from_json(body.removesuffix(CUT).encode(), partial_mode=body.endswith(CUT)),
            focused,
            depth=0,
        )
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
    return "{" + ", ".join(members + ["..."] * (len(shown) < len(value))) + "}"


def _is_all_text(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_all_text, value.values()))
    return isinstance(value, str)
