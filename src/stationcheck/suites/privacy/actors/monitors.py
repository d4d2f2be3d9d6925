"""What every answer about a privacy request must hold to."""

import re
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.replies import Reply, pairs_in
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet
from stationcheck.suites.privacy.terms import COMPLETED, NEVER_COPIED

NAME, REASON = "display name", "reason"
"""The kinds of canary that are not a subject's content."""

_STRONG_ETAG = re.compile(r'"[^"\s]*"')


def holds_no_content(reply: Reply, canary_set: CanarySet) -> Expectation:
    found = canary_set.found_in(
        (show_json(reply.response.json) + reply.exchange.response_body).encode()
    )
    kinds = sorted({canary.kind for canary in found}.intersection(NEVER_COPIED))
    flags = [value for name, value in pairs_in(reply.response.json) if name == "content_included"]
    return reply.expect(not kinds, "no personal content", f"text of {', '.join(kinds)}") and (
        reply.expect(
            all(flag is False for flag in flags), "content_included false", show_json(flags)
        )
    )


def forbids_caching(reply: Reply) -> Expectation:
    values = [v for name, v in reply.exchange.response_headers if name.lower() == "cache-control"]
    directives = [word.strip() for word in ",".join(values).lower().split(",")]
    return reply.expect(
        "no-store" in directives, "Cache-Control: no-store", ", ".join(values) or "none"
    )


def has_strong_etag(reply: Reply) -> Expectation:
    etag = reply.exchange.header("ETag")
    return reply.expect(
        _STRONG_ETAG.fullmatch(etag or ""), "a strong ETag, in quotes", etag or "none"
    )


def etags_differ(earlier: Reply, later: Reply) -> Expectation:
    """Only progress counts as a change, as an envelope may differ in every answer."""
    same_state = (earlier.status, sorted(earlier.subtasks)) == (
        later.status,
        sorted(later.subtasks),
    )
    same_etag = earlier.exchange.header("ETag") == later.exchange.header("ETag")
    changed = later.expect(
        same_state or not same_etag, "another ETag for another state", "the same"
    )
    return changed.after(earlier.exchange)


def waits_for_subtasks(reply: Reply) -> Expectation:
    early = reply.status == COMPLETED and reply.unfinished
    return reply.expect(not early, "COMPLETED only once every subtask is done", f"it, with {early}")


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
