"""Rules that every exchange must keep. In a run they never pass a clause."""

from http import HTTPStatus
from itertools import islice
from typing import Any

from stationcheck.arkret.registry import OPERATION_HEADER, Op, Registry
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.schema_counts import count_of
from stationcheck.jsondata import JsonObject, elements
from stationcheck.spec.schemas import Schema
from stationcheck.spec.violations import Violation
from stationcheck.suites.station.actors.plain_http import as_if_behind_tls
from stationcheck.suites.station.model.replies import Reply

_MOST_VIOLATIONS = 1000  # of one value
_LEAST_OF_THEIR_CLAUSES = ("window", "window_start_basis")
_PROBLEM_JSON = "application/problem+json"


def watch(recorder: Recorder, registry: Registry, reply: Reply, *, by_holder: bool) -> None:
    if reply.ok:
        _success(recorder, registry, reply)
    elif reply.code or reply.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:  # that is a gateway's
        _problem(recorder, registry, reply)
    # To anyone else a Station may hide a key behind a bare refusal.
    if by_holder:
        watch_details(recorder, registry, reply)


def watch_details(recorder: Recorder, registry: Registry, reply: Reply) -> None:
    if reply.is_refusal and reply.code == "cas_conflict":
        _details(recorder, registry, reply, "AD-5.2-1")
    elif reply.is_refusal and reply.code == "not_found" and reply.op is Op.GET:
        _details(recorder, registry, reply, "AD-5.2-2")


def _success(recorder: Recorder, registry: Registry, reply: Reply) -> None:
    if schema := registry.operations[reply.op].response:
        body = reply.response.json
        if reply.op is Op.DESCRIBE:
            body = as_if_behind_tls(body, reply.exchange.url)
        watch_schema(recorder, "WIRE-REPLY-SCHEMA", reply, schema, body)
    watch_echo(recorder, reply)
    if reply.op is Op.LIST_DELIVERIES:
        watch_queue_page(recorder, registry, reply, reply.body)


def watch_echo(recorder: Recorder, reply: Reply) -> None:
    if not reply.exchange.request_header(OPERATION_HEADER):
        return
    echoed = reply.exchange.header(OPERATION_HEADER)
    expected = f"the request's {OPERATION_HEADER} header in the reply"
    recorder.watch(
        "WIRE-OPERATION-ECHO", reply.expect(echoed == reply.op, expected, echoed or "none")
    )


def _problem(recorder: Recorder, registry: Registry, reply: Reply) -> None:
    media_type = reply.media_type
    # Where the details stand is open, so no Problem schema gets to decide it.
    problem = reply.body
    if "details" in problem:
        problem = {name: value for name, value in problem.items() if name != "details"}
    watch_schema(recorder, "WIRE-PROBLEM", reply, registry.problem, problem)
    stated = problem.get("status", reply.status)
    for expectation in (
        reply.expect(media_type == _PROBLEM_JSON, f"Content-Type {_PROBLEM_JSON}", media_type),
        reply.expect(stated == reply.status, "the HTTP status as status", f"status {stated}"),
    ):
        recorder.watch("WIRE-PROBLEM", expectation, binding=registry.problem.supplied)


def _details(recorder: Recorder, registry: Registry, reply: Reply, clause: str) -> None:
    closed = reply.has_closed_details()
    recorder.watch(clause, closed)
    if closed and reply.details.get("current_entry", {}) is None:
        recorder.watch("AD-5.2-4", reply.omits_entry())
    if closed:
        watch_schema(recorder, "WIRE-REPLY-SCHEMA", reply, registry.conflict_details, reply.details)


def watch_schema(
    recorder: Recorder, rule: str, reply: Reply, schema: Schema, value: object
) -> None:
    if schema.validator.is_valid(value):
        if schema.beside:
            watch_schema(recorder, rule, reply, schema.beside, value)
        return
    violations = list(islice(schema.violations(value), _MOST_VIOLATIONS))
    recorder.count(schema.reference, violations)
    fault, expected = reply.response.json_fault, f"JSON valid under {schema.reference}"
    # Of those that break one keyword alike, the first stands for all.
    firsts: dict[object, Violation] = {}
    for violation in violations:
        firsts.setdefault(count_of(violation, schema.reference), violation)
    for violation in firsts.values():
        actual = f"a body that is not JSON: {fault}" if fault else str(violation)
        expectation = reply.expect(False, expected, actual, (value, violation.path))
        recorder.watch(rule, expectation, binding=schema.supplied)


def watch_queue_page(
    recorder: Recorder, registry: Registry, reply: Reply, page: JsonObject
) -> None:
    watch_shapes(recorder, registry, "CS-10-1", reply, "delivery", elements(page.get("deliveries")))
    # Nothing that the runner does, on its new accounts, could make a real gap.
    recorder.watch("CS-10.1-20", reply.expect(page.get("lost") is not True, "no loss", "lost true"))


def watch_shapes(
    recorder: Recorder, registry: Registry, clause: str, reply: Reply, shape: str, rows: list[Any]
) -> None:
    recorder.saw(clause, 0 if shape in _LEAST_OF_THEIR_CLAUSES else len(rows))
    for row in rows:
        if violation := registry.clause_shape(shape).violation(row):
            expected = f"a well-formed {shape.replace('_', ' ')}"
            recorder.watch(
                clause, reply.expect(False, expected, str(violation), (row, violation.path))
            )
