"""Judges what a request shows of its client by itself, or beside the earlier ones."""

from itertools import islice

from stationcheck.arkret.overheard import Overheard
from stationcheck.arkret.registry import Op, Registry, row_of
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.schema_counts import MOST_KINDS
from stationcheck.jsondata import members
from stationcheck.spec.violations import Violation
from stationcheck.suites.client.actors.model.envelopes import Envelopes
from stationcheck.suites.client.actors.monitors import against_its_schema, well_formed
from stationcheck.suites.client.actors.scripted_station.calls import Call

_VALUES = {"encrypted_payload", "body"}


class ClientHearing:
    def __init__(self, registry: Registry, recorder: Recorder) -> None:
        self._registry, self._recorder = registry, recorder
        self.forget()

    def forget(self) -> None:
        self._envelopes = Envelopes(self._registry.envelope)

    def asked(self, request: Overheard, answer: bytes, at: float) -> None:
        """Once its answer has come, or will not."""
        if request.data is None:
            return
        head, recorder = request.head, self._recorder
        call = Call(head.method, head.url, head.request_headers, request.data, request.op)
        call.key, call.body, call.status, call.answer = (
            request.key,
            request.body,
            head.status,
            answer,
        )
        call.started, call.seconds = request.started, at - request.started
        violations = self._violations(call)
        made = against_its_schema(call, violations) if violations else well_formed(call)
        recorder.watch("WIRE-CLIENT-REQUEST", made)
        if call.op is Op.REPLACE and self._is_sealed(call):
            for clause, expectation in self._envelopes.judge(call):
                recorder.watch(clause, expectation)
                recorder.saw(clause)

    def _violations(self, call: Call) -> list[Violation]:
        schema = call.op and self._registry.operations[call.op].request
        if not schema or schema.validator.is_valid(call.body):
            return []
        violations = list(islice(schema.violations(call.body), MOST_KINDS))
        self._recorder.count("a request", violations)
        return violations

    def _is_sealed(self, put: Call) -> bool:
        """Whether it carries a value for a key whose values must be encrypted."""
        payload, row = members(put.event.get("payload")), row_of(put.key, self._registry.rows)
        is_whole = isinstance(payload.get("expected_server_revision"), int)
        return bool(row and row.encrypted and is_whole and payload.keys() & _VALUES)
