"""Rules that every exchange must keep. In a run they never pass a clause."""

import re
from http import HTTPStatus
from itertools import islice
from typing import Any

from stationcheck.arkret.registry import OPERATION_HEADER, Op, Registry
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.engine.verdicts.records import IN_HEADER
from stationcheck.engine.verdicts.schema_counts import count_of
from stationcheck.jsondata import JsonObject, elements, members, path_to
from stationcheck.spec.schemas import Schema
from stationcheck.spec.violations import Violation
from stationcheck.suites.station.actors.plain_http import as_if_behind_tls
from stationcheck.suites.station.model.replies import Place, Reply

_MOST_VIOLATIONS = 1000  # of one value
_LEAST_OF_THEIR_CLAUSES = ("window", "window_start_basis")
_PROBLEM_JSON = "application/problem+json"
_ECHO = IN_HEADER + OPERATION_HEADER
_REQUIRED = re.compile(r'"([^"]+)" is a required property')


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
    echo = reply.expect(echoed == reply.op, expected, echoed or "none", _ECHO)
    recorder.watch("WIRE-OPERATION-ECHO", echo)


def has_media_type(reply: Reply, due: str) -> Expectation:
    found = reply.media_type
    return reply.expect(found == due, f"Content-Type {due}", found, f"{IN_HEADER}Content-Type")


def _problem(recorder: Recorder, registry: Registry, reply: Reply) -> None:
    # Where the details stand is open, so no Problem schema gets to decide it.
    problem = reply.body
    if "details" in problem:
        problem = {name: value for name, value in problem.items() if name != "details"}
    watch_schema(recorder, "WIRE-PROBLEM", reply, registry.problem, problem)
    stated = problem.get("status", reply.status)
    for expectation in (
        has_media_type(reply, _PROBLEM_JSON),
        reply.expect(
            stated == reply.status, "the HTTP status as status", f"status {stated}", "/status"
        ),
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
        expectation = reply.expect(False, expected, actual, _place_of(violation, reply, value))
        recorder.watch(rule, expectation, binding=schema.supplied)


def _place_of(violation: Violation, reply: Reply, value: Any) -> Place:
    missing = _REQUIRED.fullmatch(violation.message)
    path = (*violation.path, *(missing.groups() if missing else ()))
    if path_to(reply.response.json, value) is not None:
        return value, path
    # It is a copy: of the body, or of the details, which may stand in two places.
    nested = members(reply.body.get("details"))
    is_nested = nested and nested.keys() <= members(value).keys()
    return nested if is_nested and not reply.body.keys() & path[:1] else reply.body, path


def watch_queue_page(
    recorder: Recorder, registry: Registry, reply: Reply, page: JsonObject
) -> None:
    watch_shapes(recorder, registry, "CS-10-1", reply, "delivery", elements(page.get("deliveries")))
    # Nothing that the runner does, on its new accounts, could make a real gap.
    if page.get("lost") is True:
        expected = "no loss of deliveries to be reported"
        recorder.watch("CS-10.1-20", reply.expect(False, expected, "lost true", (page, ("lost",))))


def watch_shapes(
    recorder: Recorder, registry: Registry, clause: str, reply: Reply, shape: str, rows: list[Any]
) -> None:
    recorder.saw(clause, 0 if shape in _LEAST_OF_THEIR_CLAUSES else len(rows))
    for index, row in enumerate(rows):
        if violation := registry.clause_shape(shape).violation(row):
            expected = f"a well-formed {shape.replace('_', ' ')}"
            at = _place_of(violation, reply, row) if isinstance(row, dict) else (rows, (index,))
            recorder.watch(clause, reply.expect(False, expected, str(violation), at))
