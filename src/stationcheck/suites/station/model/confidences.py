"""Looks through every answer for traces of what its reader may not see: ids, texts, ciphertexts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from string import ascii_letters, digits
from typing import Any

import jiter

from stationcheck.arkret.registry import Op
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Call, Caller, Role

# An id counts with its prefix: but for that, a Circle's is that of an Event which outsiders see.
_IN_A_WORD = f"{ascii_letters}{digits}_-:".encode()
_BLANK_THE_REST = bytes(byte if byte in _IN_A_WORD else ord(" ") for byte in range(256))
_SHORTEST_TRACE = 22  # anything shorter might occur by chance
_SHOWN_BYTES = 80
_LONG_ANSWER = 30_000  # from here on, it pays to ask first whether anything is hidden


@dataclass(frozen=True, eq=False)
class Confidence:
    what: str
    breaks: Callable[[Caller, Call, str], str | None]
    """Given a reader, its call and a place in the answer: the clause that a trace there breaks.

    A place is a member of a frame of the account stream, or else the operation.
    """
    may_recur: bool = False
    """Its traces are a caller's choice, so a reader may have come by them where we did not look."""
    why: Callable[[Caller, Call], str | None] = lambda *_: None
    """What keeps it from that reader, where `what` does not say."""


def _words_in(value: Any) -> list[bytes]:
    return jiter.to_json(value).translate(_BLANK_THE_REST).split()


def tokens_in(value: Any) -> set[bytes]:
    return {word for word in _words_in(value) if len(word) >= _SHORTEST_TRACE}


class Confidences:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._findings = setting, setting.findings
        self._by_token: dict[bytes, list[Confidence]] = {}
        self._newest: dict[tuple[str, str], Confidence] = {}
        self._all: set[Confidence] = set()
        self._told: set[tuple[Confidence, str]] = set()

    def keep(self, confidence: Confidence, owner: str, traces: Iterable[object]) -> None:
        """Callers choose some ids, so one trace may belong to several. Any of them may allow it."""
        self._newest[confidence.what, owner] = confidence
        self._all.add(confidence)
        for token in tokens_in([trace for trace in traces if isinstance(trace, str)]):
            sharing = self._by_token.setdefault(token, [])
            if confidence not in sharing:
                sharing.append(confidence)

    def search(self, call: Call, reply: Reply) -> None:
        reader = call.caller
        if reader is None or reader.role is Role.UNKNOWN or not self._by_token:
            return
        is_long = len(reply.exchange.response_body) > _LONG_ANSWER
        for place, part in _places(call, reply):
            if is_long and not any(each.breaks(reader, call, place) for each in self._all):
                continue
            if found := self._by_token.keys() & _words_in(part):
                self._judge(reader, call, reply, place, found)
        if self._findings.is_untried:
            clauses = (each.breaks(reader, call, call.op) for each in self._newest.values())
            self._findings.tried.update(filter(None, clauses))

    def _judge(
        self, reader: Caller, call: Call, reply: Reply, place: str, found: set[bytes]
    ) -> None:
        concerned = {each for token in found for each in self._by_token[token]}
        verdicts = {each: each.breaks(reader, call, place) for each in concerned}
        for token in sorted(found) if any(verdicts.values()) else ():
            sharing = self._by_token[token]
            clause = verdicts[sharing[0]]
            if not clause or not all(verdicts[each] for each in sharing):
                continue
            if reader.account not in {*self._setting.whole, ""} and any(
                e.may_recur for e in sharing
            ):
                continue
            is_own = token in tokens_in([call.key, dict(call.query), call.body])
            if not is_own and (sharing[0], clause) not in self._told:
                self._told.add((sharing[0], clause))
                whom = ", ".join(filter(None, (reader.name, sharing[0].why(reader, call))))
                leak = reply.expect_no_text(
                    token[:_SHOWN_BYTES].decode(), sharing[0].what, place, whom
                )
                self._findings.hold(clause, leak)


def _places(call: Call, reply: Reply) -> Iterator[tuple[str, Any]]:
    if not reply.ok:
        exchange = reply.exchange
        said = [reply.response.json or exchange.response_body, exchange.response_headers]
        yield call.op, jiter.to_json(said).decode().replace(": ", " ")  # an id may stand in prose
    elif call.op is Op.SUBSCRIBE:
        yield from ((name, part) for name, part in reply.body.items() if name != "kind")
    else:
        yield call.op, reply.response.json
