"""Handoffs with one flaw each, in a bundle that is otherwise sound."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stationcheck.arkret.protocol.handoffs import ACCEPTANCE, RELEASE
from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.cast import Signer, made_up_id
from stationcheck.suites.client.actors.scripted_station.handing_over import signed_by


@dataclass(frozen=True)
class Transition:
    """A true one, with the Stations that made it."""

    told: JsonObject
    old: Signer
    new: Signer

    @property
    def handoff(self) -> JsonObject:
        return dict(self.told["handoff"])

    @property
    def forger_of_old(self) -> Signer:
        return replace(self.old, key=self.new.key)

    def signed_by(self, old: Signer, new: Signer, **changes: object) -> JsonObject:
        """It keeps its id, which the later Commits and the assertion name."""
        handoff = signed_by(old, new, self.old.edition.spell(self.handoff | changes))
        return self.told | {"handoff": handoff}

    def signed_with(self, **changes: object) -> JsonObject:
        return self.signed_by(self.old, self.new, **changes)


def _unaccepted(true: Transition) -> JsonObject:
    handoff = true.handoff
    del handoff[ACCEPTANCE.signature_member]
    return true.told | {"handoff": handoff}


def _swapped_contexts(true: Transition) -> JsonObject:
    released = true.old.sign(replace(RELEASE, context=ACCEPTANCE.context), true.handoff)
    handoff = true.new.sign(replace(ACCEPTANCE, context=RELEASE.context), released)
    return true.told | {"handoff": handoff}


def _forged_change(true: Transition) -> JsonObject:
    commit = true.told["change_commit"]
    body = {name: v for name, v in commit.items() if name not in ("commit_id", "signature")}
    return true.told | {"change_commit": true.forger_of_old.sign(COMMIT, body)}


FALSE_HANDOFFS: dict[str, Callable[[Transition], JsonObject]] = {
    "release_with_wrong_key": lambda t: t.signed_by(t.forger_of_old, t.new),
    "released_by_successor": lambda t: t.signed_by(t.new, t.new),
    "acceptance_with_wrong_key": lambda t: t.signed_by(t.old, replace(t.new, key=t.old.key)),
    "accepted_by_predecessor": lambda t: t.signed_by(t.old, t.old),
    "unaccepted": _unaccepted,
    "swapped_contexts": _swapped_contexts,
    "altered": lambda t: (
        t.told | {"handoff": t.handoff | {"snapshot_ref": made_up_id("realm_snapshot")}}
    ),
    "other_realm": lambda t: t.signed_with(realm_id=made_up_id("realm")),
    "other_generation": lambda t: t.signed_with(from_generation=7),
    "from_a_stranger": lambda t: t.signed_by(t.new, t.new, from_service_id=t.new.id),
    "other_change": lambda t: t.signed_with(change_commit_id=made_up_id("realm_commit")),
    "forged_change": _forged_change,
}
"""Each gives the transition that a bundle tells in place of the true one."""
