"""What a Station serves beside the registry's operations. The reference has nothing of the kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from stationcheck.arkret.registry import Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Request
from stationcheck.suites.station.reference.realms.governance import Governance

Route = tuple[str, str]
"""A method and a path."""


@dataclass(frozen=True)
class Call:
    """Neither authenticated nor parsed."""

    headers: Mapping[str, str]
    query: Mapping[str, str]
    data: bytes
    base_url: str


@dataclass
class Extensions:
    registry: Registry
    governance: Governance

    def routes(self) -> Mapping[Route, Callable[[Call], Answer]]:
        return {}

    def operations(self) -> Mapping[Route, tuple[str, Callable[[Request], Answer]]]:
        """Each with its operation id. They take a session, as the registry's do."""
        return {}

    def amend_description(self, usual: JsonObject) -> JsonObject:
        return usual
