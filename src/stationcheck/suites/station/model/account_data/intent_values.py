"""What a pending intent keeps of its proposal, in each state (Client Sync §3.3)."""

from typing import Any

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, JsonPath, members, same_json, show_json
from stationcheck.suites.station.model.contrast import ABSENT, contrasting
from stationcheck.suites.station.model.frames import INTENT_KEY, Item


def is_whole(item: Item, proposal: JsonObject) -> Expectation:
    """With all that was proposed."""
    proposed = {n: v for n, v in members(proposal.get("payload")).items() if n != "summary"}
    return shows(item, proposal, proposed | {"schema": "ak.schema.agent_draft_pending_intent.v1"})


def keeps_identity(item: Item, proposal: JsonObject, **more: Any) -> Expectation:
    """All that a terminal intent retains."""
    payload = members(proposal.get("payload"))
    names = (*INTENT_KEY, "content_digest", "created_at", "expires_at")
    return shows(item, proposal, {name: payload.get(name) for name in names} | more)


def is_removal(item: Item, proposal: JsonObject) -> Expectation:
    payload = members(proposal.get("payload"))
    wanted = {name: payload.get(name) for name in ("content_digest", "expires_at")}
    key = {name: payload.get(name) for name in INTENT_KEY}
    is_consumed = item.value.get("state") == "consumed"
    ending = {"consumption": {}} if is_consumed else {"state": "expired", "expired_at": ...}
    return shows(item, proposal, wanted | {"key": key, "removed_at": ...} | ending)


def consumption(event_id: str, key: str) -> JsonObject:
    return {
        "account_data_set_event_id": event_id,
        "account_data_key": key,
        "accepted_revision": 1,
        "consumed_at": ...,
    }


def shows(item: Item, proposal: JsonObject, wanted: JsonObject) -> Expectation:
    """`...` stands for any text. The source Event's id and digest are always wanted."""
    # Upstream has two digests by this name: of the Event's content, and of all of it.
    due = members(proposal.get("producer_proof")).get("event_digest")
    shown = item.value.get("canonical_event_digest")
    if shown != due and shown == digest(encode(proposal)):
        due = shown
    source = {"accepted_event_id": proposal.get("event_id"), "canonical_event_digest": due}
    return _shows(item, wanted | source, item.value, ())


def _shows(item: Item, wanted: JsonObject, shown: JsonObject, path: JsonPath) -> Expectation:
    for name, value in wanted.items():
        found, at = shown.get(name), (*path, name)
        label = ".".join(map(str, at))
        if name == "consumption":
            if not isinstance(found, dict):
                return item.expect(False, f"{label}, as an object", "none", at)
            if not (inner := _shows(item, value, found, at)):
                return inner
        elif value is ...:
            if not isinstance(found, str):
                return item.expect(False, label, "none", at)
        elif isinstance(value, dict) and not same_json(found, value):
            actual = "an altered one" if name in shown else "none"
            broken = item.expect(False, f"{label} in full", actual, at)
            return contrasting(broken, value, shown.get(name, ABSENT), at)
        elif not same_json(shown.get(name, ABSENT), value):
            actual = show_json(found) if name in shown else "none"
            return item.expect(False, f"{label} {show_json(value)}", actual, at)
    return item.expect(True, "", "")
