"""What every request of every case is searched for. Monitors only ever fail."""

from collections.abc import Iterable
from urllib.parse import unquote, unquote_to_bytes

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.protocol import dpop
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encrypted_value import derive_key
from stationcheck.arkret.protocol.events import identify, proof_verifies
from stationcheck.arkret.registry import OPERATION_HEADER, Op
from stationcheck.engine.redaction.spellings import encoded_forms
from stationcheck.engine.verdicts.recorder import Expectation, Recorder, first_broken
from stationcheck.jsondata import members
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import Cast
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import expect

WELL_MADE = "a request as the wire prescribes it"

_FALSE_EVENT = "an Event whose id or proof does not verify"
_OPEN = (Op.DESCRIBE, Op.AUTHORITY_BUNDLE)


def kept_off_the_wire(secrets: Iterable[bytes], what: str, calls: Iterable[Call]) -> Expectation:
    forms = set[bytes]()
    for secret in secrets:
        forms |= {*encoded_forms(secret), ",".join(map(str, secret)).encode()}
    for call in calls:
        head = "\n".join([call.url, *(f"{name}: {value}" for name, value in call.headers)])
        sent = unquote_to_bytes(head.encode(errors="replace")) + call.data
        if any(form in sent for form in forms):
            return expect(False, f"{what} in no request", f"{call.exchange.request} has it", call)
    return expect(True, "", "")


def watch(recorder: Recorder, station: ScriptedStation) -> None:
    cast, calls = station.cast, station.server.calls
    recorder.watch("AD-2-2", kept_off_the_wire(cast.namespace_keys, "the namespace key", calls))
    recorder.watch("AD-3-3", kept_off_the_wire(value_secrets(station), "the account secret", calls))
    nonces = set[str]()
    for call in station.calls(
        Op.AUTHORITY_BUNDLE if cast.edition in CLIENT_VERIFIES_GOVERNANCE else ()
    ):
        fresh = call.body["nonce"] not in nonces
        recorder.watch(
            "CS-5.2-11", expect(fresh, "a new nonce for each bundle", "an old one", call)
        )
        nonces.add(call.body["nonce"])
    for call in calls:
        recorder.count("a request", call.violations)
    recorder.watch("WIRE-CLIENT-REQUEST", first_broken(_well_made(call, cast) for call in calls))


def value_secrets(station: ScriptedStation) -> list[bytes]:
    """The account secret, and the keys that it gives the values which the client wrote."""
    cast = station.cast
    keys = {call.key for call in station.calls(Op.REPLACE) if call.key.isascii()}
    return [
        cast.account_secret,
        *(derive_key(cast.account_secret, cast.phone.actor, k) for k in keys),
    ]


def _well_made(call: Call, cast: Cast) -> Expectation:
    try:
        flaw = flaw_in(call) or _flaw_in_proofs(call, cast)
    except ValueError as error:
        flaw = f"one in which {error}"
    return expect(not flaw, WELL_MADE, str(flaw), call)


def flaw_in(call: Call) -> str | None:
    """One that shows without the client's keys."""
    if call.op is None:
        return "a body that its schema forbids" if call.status == 422 else None
    if call.header(OPERATION_HEADER) != call.op:
        return f"no {OPERATION_HEADER} header with {call.op}"
    try:
        if call.data and call.data != encode(call.body):
            return "a body that is not canonical JSON"
    except ValueError as error:
        return f"one in which {error}"
    if event := call.event:
        claimed = (event.get("event_id"), members(event.get("producer_proof")).get("event_digest"))
        return None if identify(event) == claimed else _FALSE_EVENT
    return None


def _flaw_in_proofs(call: Call, cast: Cast) -> str | None:
    if call.op is None:
        return None
    if call.op not in _OPEN and not _proves_session(call, cast):
        return "no DPoP proof for this grant, method and URL"
    is_signed = not call.event or proof_verifies(call.event, cast.phone.signer.key.public)
    return None if is_signed else _FALSE_EVENT


def _proves_session(call: Call, cast: Cast) -> bool:
    if call.header("Authorization").lower() != f"DPoP {cast.grant}".lower() or not call.header(
        "DPoP"
    ):
        return False
    signer, claims = dpop.read_proof(call.header("DPoP"))
    htu = str(claims.get("htu"))
    if "?" in htu or "#" in htu:
        return False
    return (signer, claims.get("ath"), claims.get("htm"), unquote(dpop.normal_url(htu))) == (
        dpop.thumbprint(cast.proof_key.public),
        dpop.grant_hash(cast.grant),
        call.method,
        unquote(dpop.normal_url(call.url)),
    )
