"""The account secret goes into the key backup, and comes back from it (Account Data §3)."""

import asyncio
import math
import time

from stationcheck.arkret.editions import KNOWN_BACKUP_WIRE
from stationcheck.arkret.other_chapters import PUT_BACKUP
from stationcheck.arkret.protocol import handoff, key_backup
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.protocol.encrypted_value import BadEnvelope, unseal
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.redaction.spellings import encoded_forms
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST
from stationcheck.jsondata import JsonObject, elements, members, parse_json
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import given_written
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import expect, requests_after
from stationcheck.suites.client.actors.scripted_station.backups import Backups
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation, refusing

_BACK_OFF_SECONDS = 0.1
_OUTBOX_ROUNDS = 3  # for which an upload may wait, as an ACK may


@scenario(
    vector="key_backup",
    judges=["AD-3-3"],
    needs=["key_backup"],
    editions=KNOWN_BACKUP_WIRE,
    variants=for_each("outage", {"at_once": False, "after_outage": True}),
)
async def secret_outlives_storage(case: ClientCase, outage: bool) -> None:
    """The backup holds the account secret, and a device that has lost its storage gets it back."""
    station, cast = case.station, case.station.cast
    (backups := Backups(cast)).serve_at(station)
    client = await case.synced()
    given(await _writes_under_secret(case, client))

    last = station.server.calls[-1]
    asking = {
        "recovery_public_key": b64u(handoff.public_key(backups.recovery_key)),
        "device_authorize_event_id": cast.phone.authorization["event_id"],
        "device_generation_ref": 1,
    }
    if outage:
        await _back_up_past_outage(case, client, backups, asking)
    else:
        await client.given("back_up", **asking)
    for _ in range(_OUTBOX_ROUNDS):
        await client.sync()
        if backups.uploads:
            break
    if not (stored := _holds_secret(case, backups, last)):
        _given_all_served(station)
    case.require("AD-3-3", stored)

    # Another listener, so that the model holds none of what went before against this client.
    case.station = bare = ScriptedStation(case.registry, cast)
    bare.configured["account_secret"] = None
    backups.serve_at(bare)
    client = await case.start()
    await client.given("recover", recovery_private_key=b64u(backups.recovery_key))
    await client.given("sync")
    if not (recovered := await _writes_under_secret(case, client)):
        _given_all_served(bare)
    case.check("AD-3-3", recovered)


async def _back_up_past_outage(
    case: ClientCase, client: Client, backups: Backups, asking: JsonObject
) -> None:
    """A client that tells of the failed upload is asked again. Any other must try again itself."""
    cue = case.station.on(PUT_BACKUP, refusing("temporarily_unavailable"))
    outcome, give_up = await client.ask("back_up", **asking), time.monotonic() + client.timeout
    while outcome.refused is None and not backups.uploads:
        outcome = await client.sync()
        if not cue.calls:
            return  # it has tried no upload at all
        if time.monotonic() > give_up:  # the text sets no time, so this is not a failure
            what = f"the client did not repeat a failed backup within {client.timeout:g} s"
            raise Inconclusive(f"{what}, nor tell of it", cue.calls[0].exchange)
        async with deadline(math.inf):
            await asyncio.sleep(_BACK_OFF_SECONDS)
    if not backups.uploads:
        await client.given("back_up", **asking)


def _given_all_served(station: ScriptedStation) -> None:
    """A client must expect a key that has no value, and an outage."""
    refused = station.calls(
        lambda call: not (call.accepted or call.disrupted) and call.op is not Op.GET
    )
    given(expect(not refused, "only requests that our Station serves", "another", *refused[:1]))


async def _writes_under_secret(case: ClientCase, client: Client) -> Expectation:
    cast, key = case.station.cast, case.key()
    put = await given_written(case, client, "write", key=key, set=case.value())
    try:
        unseal(cast.account_secret, cast.phone.actor, key, put.content)
    except (BadEnvelope, ValueError):
        expected, actual = "a value under the account secret", "one that it does not open"
        return expect(False, expected, actual, put, at=put.in_content())
    return expect(True, "", "", put)


def _holds_secret(case: ClientCase, backups: Backups, since: Call) -> Expectation:
    """Under any name, and as bytes or as text: the specification fixes neither."""
    forms, uploads = encoded_forms(case.station.cast.account_secret), [*backups.uploads.values()]
    expected = "the account secret in the key backup"
    if not uploads:
        return expect(False, expected, "no backup", requests_after(case.station, since))
    opened = [_secrets_in(upload, backups.recovery_key) for upload in uploads]
    found = any(form in secret for each in opened for secret in each or () for form in forms)
    if not found and None in opened:
        sealed = uploads[opened.index(None)].exchange
        raise Blocked("the runner cannot open a backup with the recovery key", sealed)
    return expect(found, expected, "a backup without it", *uploads, at=f"{IN_REQUEST}/ciphertext")


def _secrets_in(upload: Call, recovery_key: bytes) -> list[bytes] | None:
    try:
        keybag = members(parse_json(key_backup.unseal(upload.body, recovery_key)))
        return [from_b64u(item["secret_base64url"]) for item in elements(keybag["items"])]
    except (LookupError, TypeError, ValueError):
        return None
