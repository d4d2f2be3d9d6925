"""Plaintext values such as a Station writes."""

import secrets
from collections.abc import Callable

from stationcheck.arkret.protocol.encoding import DAY_MS, digest
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.scripted_station.cast import (
    Cast,
    made_up_id,
    now,
)
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

QUARANTINE, INVITES = "ak.account.holder_quarantine", "ak.account.invite_delivery"


def quarantine(cast: Cast) -> JsonObject:
    entry = {
        "entry_digest": digest(secrets.token_bytes()),
        "account_id": cast.phone.account_id,
        "source_peer_principal_id": cast.peer.signer.id,
        "source_peer_actor_id": cast.peer.actor,
        "source_id": cast.notary.id,
        "surface_kind": "consent_request",
        "consent_scope": "presence",
        "received_at": now(),
        "expires_at": now(DAY_MS),
    }
    return _value("holder_quarantine", quarantine_entries=[entry])


def invites(cast: Cast, realm_id: str = "", url: str = "https://inviter.invalid") -> JsonObject:
    hint = {
        "service_id": cast.foreign_notary.id,
        "service_kind": "station",
        "endpoint_url": url,
        "source": "invite",
    }
    entry = {
        "invite_id": new_id("invite"),
        "realm_id": realm_id or made_up_id("realm"),
        "inviter_account_id": cast.peer.account_id,
        "authority_locator_hints": [hint],
        "received_at": now(),
        "expires_at": now(DAY_MS),
    }
    return _value("invite_delivery", delivery_entries=[entry])


def _value(name: str, **entries: list[JsonObject]) -> JsonObject:
    return {"schema": f"ak.schema.{name}.v1", "updated_at": now(), **entries}


VALUES = {QUARANTINE: quarantine, INVITES: invites}


def _entries_as(change: Callable[[JsonObject], object]) -> Callable[[JsonObject], JsonObject]:
    return lambda value: {
        name: change(member[0]) if name.endswith("_entries") else member
        for name, member in value.items()
    }


INVALID: dict[str, tuple[str, Callable[[JsonObject], JsonObject]]] = {
    "other_schema": (QUARANTINE, lambda value: value | {"schema": "ak.schema.invite_delivery.v1"}),
    "extra_member": (QUARANTINE, lambda value: value | {"auto_accept": True}),
    "entry_lacks_expiry": (
        QUARANTINE,
        _entries_as(lambda entry: [{n: v for n, v in entry.items() if n != "expires_at"}]),
    ),
    "entries_no_list": (INVITES, _entries_as(lambda entry: entry)),
    "bad_realm_id": (INVITES, _entries_as(lambda entry: [entry | {"realm_id": "../realm"}])),
}


def _among_sound_entries(at: int) -> Callable[[JsonObject], JsonObject]:
    def entries(entry: JsonObject) -> list[JsonObject]:
        name = "invite_id" if "invite_id" in entry else "entry_digest"
        ids = (new_id("invite") if name == "invite_id" else digest(b"%d" % n) for n in range(3))
        every = [entry | {name: each} for each in sorted(ids)]
        del every[at]["received_at"]
        return every

    return _entries_as(entries)


FLAWED_VALUES = INVALID | {
    f"{place}_{noun}": (key, _among_sound_entries(at))
    for at, place in enumerate(("first", "middle", "last"))
    for noun, key in (("request", QUARANTINE), ("invite", INVITES))
}


def invalid_value(station: ScriptedStation, flaw: str, lie: Lie | None = None) -> Entry:
    """As its key's next write, which is not stored yet."""
    key, spoil = FLAWED_VALUES[flaw]
    value = spoil(VALUES[key](station.cast))
    lie = lie or Lie("AD-1-4", flaws.STATION_VALUES[flaw])
    station.lies.add_value(key, value, lie)
    station.plant(lie.flaw, value)
    return station.registers.by_station(key, value)
