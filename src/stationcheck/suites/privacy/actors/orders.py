"""A subject, and a request about it as it is sent."""

import re
import secrets
from dataclasses import dataclass, field, replace

from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.actors.residue.canaries import Canary
from stationcheck.suites.privacy.terms import DELETE


@dataclass(frozen=True)
class Subject:
    """Only `PrivacyCase.subject` makes one, and only to one can anything be posted."""

    id: str
    name: str
    canaries: list[Canary]
    counts: dict[str, int]
    endpoints: JsonObject

    def is_named_in(self, text: str) -> bool:
        if self.id.isdigit():  # it may stand in a time or a count by chance
            return self.id in text.split()
        return bool(re.search(rf"(?<![0-9A-Za-z]){re.escape(self.id)}(?![0-9A-Za-z])", text))


@dataclass(frozen=True)
class Order:
    """A request as it is sent, so that it can be sent again."""

    subject: Subject
    members: JsonObject
    key: str | None = field(default_factory=lambda: secrets.token_hex(16))

    def changed(self, **changes: object) -> "Order":
        return replace(self, members=self.members | changes)


def order(kind: str, subject: Subject, **changes: object) -> Order:
    """A flawless one, unless `changes` make it otherwise. None leaves a member out."""
    gates = (
        {"reason": "A test of deletion.", "confirmation": subject.name} if kind == DELETE else {}
    )
    return Order(subject, {"type": kind, **gates, **changes})
