"""Faults that `scenarios/deliveries/requests.py` must catch."""

from stationcheck.arkret.official.ids import IDEMPOTENCY
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.messages import Refusal


def _is_request_key(meaning: object) -> bool:
    """The same table holds message ids, whose meaning is a list."""
    return isinstance(meaning, dict)


@mutant(breaks=IDEMPOTENCY)
class UsedKeyIsRefused(Outbox):
    """Remembers that an Idempotency-Key was used, but not with what outcome."""

    def recall(self, owner: str, name: str, meaning: object) -> JsonObject | None:
        if (outcome := super().recall(owner, name, meaning)) and _is_request_key(meaning):
            raise Refusal("duplicate_conflict", "that key has been used")
        return outcome


@mutant(breaks=IDEMPOTENCY, also=["CS-10-5"])
class KeyIgnoresBody(Outbox):
    """Gives a used Idempotency-Key its first outcome, whatever the body is now."""

    def recall(self, owner: str, name: str, meaning: object) -> JsonObject | None:
        return super().recall(owner, name, None if _is_request_key(meaning) else meaning)

    def remember(self, owner: str, name: str, meaning: object, outcome: JsonObject) -> None:
        super().remember(owner, name, None if _is_request_key(meaning) else meaning, outcome)


@mutant(breaks=IDEMPOTENCY)
class KeysAreGlobal(Outbox):
    """Has one space of Idempotency-Keys for all principals."""

    def recall(self, owner: str, name: str, meaning: object) -> JsonObject | None:
        return super().recall("" if _is_request_key(meaning) else owner, name, meaning)

    def remember(self, owner: str, name: str, meaning: object, outcome: JsonObject) -> None:
        super().remember("" if _is_request_key(meaning) else owner, name, meaning, outcome)


@mutant(breaks=IDEMPOTENCY)
class KeysLastHalfADay(Outbox):
    """Forgets an Idempotency-Key after twelve hours."""

    def recall(self, owner: str, name: str, meaning: object) -> JsonObject | None:
        first_ms = vars(self).setdefault(f"{owner} {name}", self.clock.now_ms())
        if _is_request_key(meaning) and self.clock.now_ms() > first_ms + 12 * HOUR_MS:
            query = "DELETE FROM identities WHERE owner = ? AND name = ?"
            self.database.execute(query, (owner, name))
        return super().recall(owner, name, meaning)
