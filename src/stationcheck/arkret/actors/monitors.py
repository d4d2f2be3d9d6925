"""Rules that every exchange of every case must keep. They can fail a clause but never pass one."""

from stationcheck.arkret.actors.replies import Reply
from stationcheck.arkret.registry import OPERATION_HEADER, Op, Registry
from stationcheck.engine.recorder import Recorder
from stationcheck.spec.schemas import Schema

_PROBLEM_JSON = "application/problem+json"


def watch(recorder: Recorder, registry: Registry, reply: Reply, *, by_holder: bool) -> None:
    if reply.ok:
        _success(recorder, registry, reply)
    else:
        _problem(recorder, registry, reply)
    # To anyone else a Station may hide a key behind a bare refusal.
    if by_holder and reply.is_refusal:
        if reply.code == "cas_conflict":
            _details(recorder, registry, reply, "AD-5.2-1")
        elif reply.code == "not_found" and reply.op is Op.GET:
            _details(recorder, registry, reply, "AD-5.2-2")


def _success(recorder: Recorder, registry: Registry, reply: Reply) -> None:
    if schema := registry.operations[reply.op].response:
        _valid(recorder, "WIRE-REPLY-SCHEMA", reply, schema, reply.response.json)
    echoed = reply.exchange.header(OPERATION_HEADER)
    expected = f"the request's {OPERATION_HEADER} header in the reply"
    recorder.watch(
        "WIRE-OPERATION-ECHO", reply.expect(echoed == reply.op, expected, echoed or "none")
    )


def _problem(recorder: Recorder, registry: Registry, reply: Reply) -> None:
    media_type = (reply.exchange.header("Content-Type") or "none").partition(";")[0].strip().lower()
    # Where the details stand is open, so no Problem schema gets to decide it.
    problem = {name: value for name, value in reply.body.items() if name != "details"}
    _valid(recorder, "WIRE-PROBLEM", reply, registry.problem, problem)
    stated = problem.get("status", reply.status)
    for expectation in (
        reply.expect(media_type == _PROBLEM_JSON, f"Content-Type {_PROBLEM_JSON}", media_type),
        reply.expect(stated == reply.status, "the HTTP status as status", f"status {stated}"),
    ):
        recorder.watch("WIRE-PROBLEM", expectation, binding=registry.problem.supplied)


def _details(recorder: Recorder, registry: Registry, reply: Reply, clause: str) -> None:
    closed = reply.has_closed_details()
    recorder.watch(clause, closed)
    if closed:
        _valid(recorder, "WIRE-REPLY-SCHEMA", reply, registry.conflict_details, reply.details)


def _valid(recorder: Recorder, rule: str, reply: Reply, schema: Schema, value: object) -> None:
    if violation := schema.violation(value):
        fault = reply.response.json_fault
        actual = f"a body that is not JSON: {fault}" if fault else str(violation)
        expectation = reply.expect(False, f"JSON valid under {schema.reference}", actual)
        recorder.watch(rule, expectation, binding=schema.supplied)
