"""What every answer about a privacy request must hold to."""

import re
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.engine.verdicts.records import IN_HEADER
from stationcheck.jsondata import pointer, show_json
from stationcheck.suites.privacy.actors.places import leaves, narrowest
from stationcheck.suites.privacy.actors.replies import Reply, pairs_in
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet
from stationcheck.suites.privacy.terms import COMPLETED, NEVER_COPIED

NAME, REASON = "display name", "reason"
"""The kinds of canary that are not a subject's content."""
FLAG = "content_included"

_ETAG = f"{IN_HEADER}ETag"
_STRONG_ETAG = re.compile(r'"[^"\s]*"')


def holds_no_content(reply: Reply, canary_set: CanarySet) -> Expectation:
    def kinds_in(text: str) -> list[str]:
        found = canary_set.found_in(text.encode())
        return sorted({canary.kind for canary in found}.intersection(NEVER_COPIED))

    answer = reply.response.json
    if kinds := kinds_in(show_json(answer) + reply.exchange.response_body):
        place = pointer(narrowest(answer, lambda part: kinds_in(show_json(part))))
        return reply.expect(False, "no personal content", f"text of {', '.join(kinds)}", place)
    flags = [value for name, value in pairs_in(answer) if name == FLAG]
    return reply.expect(
        all(flag is False for flag in flags),
        f"{FLAG} false",
        show_json(flags),
        lambda _: _place_of_flag(answer),
    )


def _place_of_flag(answer: object) -> str:
    """The first that is not false."""
    wrong = (path for path, value in leaves(answer) if FLAG in path and value is not False)
    return pointer(next(wrong))


def forbids_caching(reply: Reply) -> Expectation:
    values = [v for name, v in reply.exchange.response_headers if name.lower() == "cache-control"]
    directives = [word.strip() for word in ",".join(values).lower().split(",")]
    actual, place = ", ".join(values) or "no such header", f"{IN_HEADER}Cache-Control"
    return reply.expect("no-store" in directives, "Cache-Control: no-store", actual, place)


def has_strong_etag(reply: Reply) -> Expectation:
    etag = reply.exchange.header("ETag")
    is_strong = _STRONG_ETAG.fullmatch(etag or "")
    return reply.expect(is_strong, "a strong ETag, in quotes", etag or "no ETag", _ETAG)


def etags_differ(earlier: Reply, later: Reply) -> Expectation:
    """Only progress counts as a change, as an envelope may differ in every answer."""
    same_state = (earlier.status, sorted(earlier.subtasks)) == (
        later.status,
        sorted(later.subtasks),
    )
    same_etag = earlier.exchange.header("ETag") == later.exchange.header("ETag")
    expected = "a new ETag once the request or a subtask has another status"
    changed = later.expect(same_state or not same_etag, expected, "the earlier ETag", _ETAG)
    return changed.after(earlier.exchange)


def waits_for_subtasks(reply: Reply) -> Expectation:
    early = reply.status == COMPLETED and reply.unfinished
    expected = "COMPLETED only once every subtask is done"
    return reply.expect_status(not early, expected, f"COMPLETED, with {early}")


@dataclass
class Monitors:
    recorder: Recorder
    canary_set: CanarySet
    _last: dict[str, Reply] = field(default_factory=dict)

    def answer(self, reply: Reply) -> None:
        self.recorder.watch("PR-1-3", holds_no_content(reply, self.canary_set))

    def detail(self, request_id: str, reply: Reply, *, is_deletion: bool) -> None:
        self.recorder.watch("PR-2-7", forbids_caching(reply))
        earlier, self._last[request_id] = self._last.get(request_id, reply), reply
        self.recorder.watch("PR-2-8", has_strong_etag(reply) and etags_differ(earlier, reply))
        if is_deletion:
            self.recorder.watch("PR-1-2", waits_for_subtasks(reply))
