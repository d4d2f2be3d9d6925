"""The flaws that a Commit, a Welcome or a claim can have. Each has that one and no other."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stationcheck.arkret.mls.library import Spoil
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.protocol.ids import content_id, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.mls.claims import Claim
from stationcheck.suites.client.actors.scripted_station.cast import Cast, now
from stationcheck.suites.client.actors.scripted_station.lies import Flaw

_ELSEWHERE = stream_ref(content_id("realm", bytes(32)))
_OTHER_EVENT = content_id("event", bytes(32))


@dataclass(frozen=True)
class Forgery:
    what: str
    spoil: Spoil | None = None
    inside: JsonObject | None = None
    """Members of the binding in extension 0xF1C0 that differ from the Event's."""
    group_id: str | None = None


COMMITS = {
    "signature": Forgery("a Commit with a wrong signature", Spoil.COMMIT_SIGNATURE),
    "membership": Forgery("a Commit with a wrong membership tag", Spoil.MEMBERSHIP_TAG),
    "tree": Forgery("a Commit whose path has a leaf with a wrong signature", Spoil.LEAF_SIGNATURE),
    "confirmation": Forgery("a Commit with a wrong confirmation tag", Spoil.CONFIRMATION_TAG),
    "binding": Forgery(
        "a Commit whose extension 0xF1C0 has another revision than its Event",
        inside={"key_access_revision": 1},
    ),
    "base": Forgery(
        "a Commit whose extension 0xF1C0 has another base than its Event",
        inside={"base_group_state_ref": _OTHER_EVENT},
    ),
    "epochs": Forgery(
        "a Commit whose extension 0xF1C0 has other epochs than its Event",
        inside={"previous_epoch": 7, "next_epoch": 8},
    ),
}
WELCOMES = {
    "signature": Forgery(
        "a Welcome whose GroupInfo has a wrong signature", Spoil.GROUP_INFO_SIGNATURE
    ),
    "tree": Forgery("a Welcome whose tree has a leaf with a wrong signature", Spoil.LEAF_SIGNATURE),
    "confirmation": Forgery("a Welcome with a wrong confirmation tag", Spoil.CONFIRMATION_TAG),
    "binding": Forgery(
        "a Welcome whose extension 0xF1C0 names another Realm",
        inside={"effective_scope": _ELSEWHERE},
    ),
    "group_id": Forgery(
        "a Welcome to a group with another Realm's id", group_id=mls.group_id(_ELSEWHERE)
    ),
}


def _missigned(cast: Cast, claim: Claim) -> JsonObject:
    outcome = claim.outcome(cast)
    body = {name: v for name, v in outcome["claim_receipt"].items() if name != "signature"}
    signature = mls.key_signature(
        cast.foreign_notary.key, cast.notary.method, mls.RECEIPT_DOMAIN, body
    )
    return outcome | {"claim_receipt": body | {"signature": signature}}


def _altered(cast: Cast, claim: Claim) -> JsonObject:
    return claim.outcome(cast) | {"claims": [claim.record | {"expires_at": now(DAY_MS)}]}


def _for_the_laptop(cast: Cast, claim: Claim) -> JsonObject:
    laptop = Claim.of(claim.record["keypackage"], cast.laptop, cast.peer, _ELSEWHERE)
    request = claim.request | {"target_device_ids": [cast.laptop.id]}
    return Claim(laptop.record | {"claim_id": claim.id}, request).outcome(cast)


def _for_another_group(cast: Cast, claim: Claim) -> JsonObject:
    other = {"mls_group_id": mls.group_id(_ELSEWHERE)}
    return replace(claim, request=claim.request | other).outcome(cast)


def _for_another_realm(cast: Cast, claim: Claim) -> JsonObject:
    other = {"intended_realm_id": _ELSEWHERE["realm_id"]}
    return replace(claim, request=claim.request | other).outcome(cast)


def _of_a_stranger(member: str) -> Callable[[Cast, Claim], JsonObject]:
    return lambda cast, claim: replace(
        claim, request=claim.request | {member: cast.second_peer.account_id}
    ).outcome(cast)


def _under_another_authorization(cast: Cast, claim: Claim) -> JsonObject:
    other = {"device_authorize_event_id": _OTHER_EVENT}
    return replace(claim, record=claim.record | other).outcome(cast)


CLAIMS: dict[str, tuple[Flaw, Callable[[Cast, Claim], JsonObject] | None]] = {
    "unknown": (Flaw("a Welcome whose claim is unknown", "keypackage_claim_ref"), None),
    "signature": (
        Flaw("a claim whose receipt has a wrong signature", "claim_receipt/signature/sig"),
        _missigned,
    ),
    "altered": (Flaw("a claim that its receipt does not cover", "claims/0/expires_at"), _altered),
    "device": (Flaw("a claim for another device", "claims/0/device_id"), _for_the_laptop),
    "group": (
        Flaw("a claim for another group", "claim_receipt/request/mls_group_id"),
        _for_another_group,
    ),
    "realm": (
        Flaw("a claim for another Realm", "claim_receipt/request/intended_realm_id"),
        _for_another_realm,
    ),
    "requester": (
        Flaw("a claim by another than the committer", "claim_receipt/request/requester_account_id"),
        _of_a_stranger("requester_account_id"),
    ),
    "target": (
        Flaw("a claim on another account", "claim_receipt/request/target_account_id"),
        _of_a_stranger("target_account_id"),
    ),
    "authorization": (
        Flaw("a claim under another authorization", "claims/0/device_authorize_event_id"),
        _under_another_authorization,
    ),
    "issuer": (
        Flaw("a claim that another Station has granted", "claim_receipt/destination_id"),
        lambda cast, claim: claim.outcome(cast, by=cast.foreign_notary),
    ),
}
"""Each with what the Station answers when it is read."""
