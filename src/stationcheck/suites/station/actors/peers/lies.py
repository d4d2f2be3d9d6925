"""Flawed proofs of a Realm's authority, which its peer serves until the case says otherwise."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol import handoffs
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.signed_objects import ASSERTION, COMMIT, SNAPSHOT, Form
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.engine.tasks.waiting import made_progress
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.peers.foreign_realm import ForeignRealm
from stationcheck.suites.station.actors.peers.peer import Peer


@dataclass(frozen=True)
class Flaw:
    words: str
    spoil: Callable[[JsonObject, ForeignRealm], JsonObject]
    """Takes the honest object."""
    member: str = "authority_bundle"
    """Which part of a bootstrap's answer it spoils."""


def unsigned(value: JsonObject, form: Form) -> JsonObject:
    own = (form.signature_member, form.id_member)
    return {name: each for name, each in value.items() if name not in own}


def forged(value: JsonObject, form: Form, peer: Peer) -> JsonObject:
    """In the peer's name, with another key."""
    edition, key = peer.link.registry.edition, SigningKey.generate()
    return form.sign(edition, unsigned(value, form), key, peer.method, peer.now())


def _asserting(bundle: JsonObject, realm: ForeignRealm, **changes: object) -> JsonObject:
    assertion = unsigned(bundle["current_assertion"], ASSERTION) | changes
    return bundle | {"current_assertion": realm.governor.sign(ASSERTION, assertion)}


def _forged_assertion(bundle: JsonObject, realm: ForeignRealm) -> JsonObject:
    assertion = forged(bundle["current_assertion"], ASSERTION, realm.governor)
    return bundle | {"current_assertion": assertion}


def _other_genesis(bundle: JsonObject, realm: ForeignRealm) -> JsonObject:
    first = realm.stations[0]
    event = realm.creation(first.account())
    body = unsigned(bundle["genesis_commit"], COMMIT) | {"event_ref": event["event_id"]}
    return bundle | {"genesis_event": event, "genesis_commit": first.sign(COMMIT, body)}


def _out_of_step(handoff: JsonObject, old: Peer, new: Peer) -> JsonObject:
    ends = old.link.registry.edition.spell({"from_generation": 4, "to_generation": 5})
    return new.sign(handoffs.ACCEPTANCE, old.sign(handoffs.RELEASE, handoff | ends))


_OF_A_HANDOFF: dict[str, tuple[str, Callable[[JsonObject, Peer, Peer], JsonObject]]] = {
    "forged_release": (
        "that the old Station has not signed",
        lambda handoff, old, _: forged(handoff, handoffs.RELEASE, old),
    ),
    "forged_acceptance": (
        "that the new Station has not signed",
        lambda handoff, _, new: forged(handoff, handoffs.ACCEPTANCE, new),
    ),
    "generation_gap": ("from generation 4", _out_of_step),
}


def _in_link(bundle: JsonObject, realm: ForeignRealm, *, name: str, at: int) -> JsonObject:
    chain, (_, spoil) = list(bundle["authority_transitions"]), _OF_A_HANDOFF[name]
    handoff = spoil(chain[at]["handoff"], realm.stations[at], realm.stations[at + 1])
    chain[at] = chain[at] | {"handoff": handoff}
    return bundle | {"authority_transitions": chain}


FLAWS = {
    "other_nonce": Flaw(
        "a bundle that is bound to another nonce",
        lambda bundle, realm: _asserting(bundle, realm, nonce=secrets.token_urlsafe(32)),
    ),
    "expired_assertion": Flaw(
        "a bundle that expired an hour ago",
        lambda bundle, realm: _asserting(bundle, realm, expires_at=realm.governor.now(-HOUR_MS)),
    ),
    "forged_assertion": Flaw("a bundle that its Station has not signed", _forged_assertion),
    "other_genesis": Flaw("a bundle with another Realm's genesis", _other_genesis),
    **{
        f"{place}_{name}": Flaw(f"a {place} handoff {words}", partial(_in_link, name=name, at=at))
        for at, place in enumerate(("first", "second"))
        for name, (words, _) in _OF_A_HANDOFF.items()
    },
    "old_snapshot_signer": Flaw(
        "a snapshot that the old Station has signed",
        lambda snapshot, realm: realm.stations[-2].sign(SNAPSHOT, unsigned(snapshot, SNAPSHOT)),
        "snapshot",
    ),
    "forged_snapshot": Flaw(
        "a snapshot that its Station has not signed",
        lambda snapshot, realm: forged(snapshot, SNAPSHOT, realm.governor),
        "snapshot",
    ),
}
"""For a Realm with two handoffs."""


class Liar:
    """Stands before the governing peer's answers."""

    def __init__(self, realm: ForeignRealm, flaw: Flaw) -> None:
        self._realm, self._flaw = realm, flaw
        self.told: list[JsonObject] = []
        self.is_lying, self.has_told_truth = True, False
        self.bootstraps = 0
        for former in realm.stations[:-1]:
            former.answers.clear()  # the true proof, had from there, would rightly open the Realm
        realm.governor.answers[peer_routes.BOOTSTRAP.path] = self._bootstrap
        if flaw.member == "authority_bundle":
            realm.governor.answers[peer_routes.BUNDLE.path] = self._bundle

    def _bundle(self, asked: JsonObject) -> JsonObject | None:
        honest = self._realm.bundle(asked)
        return honest and self._tell(honest)

    def _bootstrap(self, asked: JsonObject) -> JsonObject | None:
        honest, member = self._realm.bootstrap(asked), self._flaw.member
        self.bootstraps += bool(honest)
        return honest and honest | {member: self._tell(honest[member])}

    def _tell(self, honest: JsonObject) -> JsonObject:
        made_progress()  # a Station may pause long between its tries
        if not self.is_lying:
            self.has_told_truth = True
            return honest
        self.told.append(self._flaw.spoil(honest, self._realm))
        return self.told[-1]
