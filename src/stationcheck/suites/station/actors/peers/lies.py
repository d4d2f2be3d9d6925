"""Flawed proofs of a Realm's authority, which its peer serves until they have had their chance."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol import handoffs
from stationcheck.arkret.protocol.signed_objects import ASSERTION, SNAPSHOT, Form
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.peers.foreign_realm import ForeignRealm
from stationcheck.suites.station.actors.peers.peer import Peer

_MOST_LIES = 6  # more than one first sync asks for, so a Station that asks on has refused them


@dataclass(frozen=True)
class Flaw:
    words: str
    spoil: Callable[[JsonObject, Peer, Peer], JsonObject]
    """Takes the honest object, the old Station and the new one."""
    member: str = "authority_bundle"
    """Which part of a bootstrap's answer it spoils."""


def _without(value: JsonObject, *names: str) -> JsonObject:
    return {name: each for name, each in value.items() if name not in names}


def _asserting(bundle: JsonObject, new: Peer, **changes: object) -> JsonObject:
    assertion = _without(bundle["current_assertion"], "signature") | changes
    return bundle | {"current_assertion": new.sign(ASSERTION, assertion)}


def _forged(bundle: JsonObject, side: Form, peer: Peer) -> JsonObject:
    [transition], edition = bundle["authority_transitions"], peer.link.registry.edition
    key = SigningKey.generate()
    handoff = side.sign(edition, transition["handoff"], key, peer.method, peer.now())
    return bundle | {"authority_transitions": [transition | {"handoff": handoff}]}


def _out_of_step(bundle: JsonObject, old: Peer, new: Peer) -> JsonObject:
    [transition], edition = bundle["authority_transitions"], old.link.registry.edition
    ends = edition.spell({"from_generation": 4, "to_generation": 5})
    handoff = old.sign(handoffs.RELEASE, transition["handoff"] | ends)
    handoff = new.sign(handoffs.ACCEPTANCE, handoff)
    return bundle | {"authority_transitions": [transition | {"handoff": handoff}]}


FLAWS = {
    "other_nonce": Flaw(
        "a bundle that is bound to another nonce",
        lambda bundle, _, new: _asserting(bundle, new, nonce=secrets.token_urlsafe(32)),
    ),
    "forged_release": Flaw(
        "a handoff that the old Station has not signed",
        lambda bundle, old, _: _forged(bundle, handoffs.RELEASE, old),
    ),
    "forged_acceptance": Flaw(
        "a handoff that the new Station has not signed",
        lambda bundle, _, new: _forged(bundle, handoffs.ACCEPTANCE, new),
    ),
    "generation_gap": Flaw("a handoff from generation 4, where 0 was due", _out_of_step),
    "old_snapshot_signer": Flaw(
        "a snapshot that the old Station has signed",
        lambda snapshot, old, _: old.sign(SNAPSHOT, _without(snapshot, "signature", "snapshot_id")),
        "snapshot",
    ),
}


class Liar:
    """Stands before the governing peer's answers."""

    def __init__(self, realm: ForeignRealm, old: Peer, flaw: Flaw) -> None:
        self._realm, self._old, self._flaw = realm, old, flaw
        self.told: list[JsonObject] = []
        self.has_told_truth = False
        self._bootstraps = 0
        old.answers.clear()  # the true proof, had from there, would rightly open the Realm
        realm.governor.answers[peer_routes.BOOTSTRAP.path] = self._bootstrap
        if flaw.member == "authority_bundle":
            realm.governor.answers[peer_routes.BUNDLE.path] = self._bundle

    def _bundle(self, asked: JsonObject) -> JsonObject | None:
        honest = self._realm.bundle(asked)
        return honest and self._tell(honest)

    def _bootstrap(self, asked: JsonObject) -> JsonObject | None:
        honest, member = self._realm.bootstrap(asked), self._flaw.member
        self._bootstraps += bool(honest)
        return honest and honest | {member: self._tell(honest[member])}

    def _tell(self, honest: JsonObject) -> JsonObject:
        self.has_told_truth |= self._bootstraps > 1 or len(self.told) == _MOST_LIES
        if self.has_told_truth:
            return honest
        self.told.append(self._flaw.spoil(honest, self._old, self._realm.governor))
        return self.told[-1]
