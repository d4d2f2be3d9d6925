"""Refusals as RFC 9457 Problems."""

from stationcheck.arkret.registry import PROBLEM_TYPE_PREFIX, Registry
from stationcheck.suites.station.reference.messages import Answer, Refusal

_MAX_DETAIL = 4096


class Problems:
    def __init__(self, registry: Registry) -> None:
        self.statuses = registry.statuses

    def render(self, refusal: Refusal) -> Answer:
        status = self.statuses.get(refusal.code, 400)
        problem = {
            "type": PROBLEM_TYPE_PREFIX + refusal.code,
            "title": refusal.code.replace("_", " ").capitalize(),
            "status": status,
            "detail": str(refusal).encode(errors="replace").decode()[:_MAX_DETAIL],
        }
        return Answer(problem | refusal.details, status)
