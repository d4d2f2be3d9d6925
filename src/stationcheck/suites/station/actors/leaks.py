"""Looks for traces of what a reader may not see: ids, texts and ciphertexts."""

from collections.abc import Iterable
from urllib.parse import unquote

from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import show_json
from stationcheck.suites.station.actors.replies import Reply


def does_not_leak(traces: Iterable[str], replies: Iterable[Reply], what: str) -> Expectation:
    """A refusal counts too, less what the request itself held."""
    texts = [(reply, show_json(reply.response.json)) for reply in replies]
    return first_broken(
        reply.expect(False, f"no trace of {what}", trace)
        for trace in traces
        for reply, text in texts
        if trace in text and (reply.ok or not _was_sent(trace, reply))
    )


def value_does_not_leak(
    traces: Iterable[str], value: object, where: str, *evidence: Evidence
) -> Expectation:
    """For one part of an answer, where the rest may hold the traces."""
    text = show_json(value)
    found = next((trace for trace in traces if trace in text), None)
    return Expectation(not found, f"no trace of it in {where}", f"{found} there", evidence)


def _was_sent(trace: str, reply: Reply) -> bool:
    return trace in unquote(reply.exchange.url) or trace in reply.exchange.request_body
