"""The account secret goes into the key backup, and comes back from it (Account Data §3)."""

from stationcheck.arkret.editions import KNOWN_BACKUP_WIRE
from stationcheck.arkret.protocol import handoff, key_backup
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.protocol.encrypted_value import BadEnvelope, unseal
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.redaction.spellings import encoded_forms
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST
from stationcheck.jsondata import elements, members, parse_json
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import given_written
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import expect, requests_after
from stationcheck.suites.client.actors.scripted_station.backups import Backups
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation


@scenario(vector="key_backup", judges=["AD-3-3"], needs=["key_backup"], editions=KNOWN_BACKUP_WIRE)
async def secret_outlives_storage(case: ClientCase) -> None:
    """The backup holds the account secret, and a device that has lost its storage gets it back."""
    station, cast = case.station, case.station.cast
    (backups := Backups(cast)).serve_at(station)
    client = await case.synced()
    given(await _writes_under_secret(case, client))

    last = station.server.calls[-1]
    await client.given(
        "back_up",
        recovery_public_key=b64u(handoff.public_key(backups.recovery_key)),
        device_authorize_event_id=cast.phone.authorization["event_id"],
        device_generation_ref=1,
    )
    await client.sync()  # it may have an outbox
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


def _given_all_served(station: ScriptedStation) -> None:
    """A key that has no value is the one refusal that a client must expect."""
    refused = station.calls(lambda call: not call.accepted and call.op is not Op.GET)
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
