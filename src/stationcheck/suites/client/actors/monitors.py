"""What every request of every case is searched for. Monitors only ever fail."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from urllib.parse import unquote, unquote_to_bytes

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.protocol import dpop, http_signatures, managed_devices
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encrypted_value import derive_key
from stationcheck.arkret.protocol.events import identify, proof_verifies
from stationcheck.arkret.registry import OPERATION_HEADER, Op
from stationcheck.engine.redaction.spellings import encoded_forms
from stationcheck.engine.verdicts.recorder import Expectation, Recorder, first_broken
from stationcheck.engine.verdicts.records import IN_REQUEST, IN_REQUEST_HEADER, URL
from stationcheck.jsondata import innermost, members, pointer, show_json
from stationcheck.spec.violations import Violation
from stationcheck.suites.client.actors.evidence import Shown, expect
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.cast import Cast
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

WELL_MADE = "a request as the wire prescribes it"

_SOUND = Expectation(True, "", "")
_OPEN = (Op.DESCRIBE, Op.AUTHORITY_BUNDLE)


def kept_off_the_wire(secrets: Iterable[bytes], what: str, calls: Iterable[Call]) -> Expectation:
    forms = set[bytes]()
    for secret in secrets:
        forms |= {*encoded_forms(secret), ",".join(map(str, secret)).encode()}
    for call in calls:
        head = "\n".join([call.url, *(f"{name}: {value}" for name, value in call.headers)])
        sent = unquote_to_bytes(head.encode(errors="replace")) + call.data
        if any(form in sent for form in forms):
            part, at = _place_of(forms, call)
            actual = f"a {call.method} has it in {part}"
            return expect(False, f"{what} in no request", actual, call, at=at)
    return expect(True, "", "")


def _place_of(forms: set[bytes], call: Call) -> tuple[str, str]:
    def has_it(data: bytes) -> bool:
        return any(form in data for form in forms)

    if has_it(call.data):
        path = innermost(call.body, lambda v: has_it(show_json(v).encode(errors="replace")))
        return "its body", IN_REQUEST + pointer(path)
    for name, value in call.headers:
        if has_it(unquote_to_bytes(f"{name}: {value}".encode(errors="replace"))):
            return "a header", IN_REQUEST_HEADER + name
    return "its URL", URL


def watch(recorder: Recorder, station: ScriptedStation) -> None:
    cast, calls = station.cast, station.server.calls
    recorder.watch("AD-2-2", kept_off_the_wire(cast.namespace_keys, "the namespace key", calls))
    recorder.watch("AD-3-3", kept_off_the_wire(value_secrets(station), "the account secret", calls))
    nonces: dict[str, Call] = {}
    for call in station.calls(
        Op.AUTHORITY_BUNDLE if cast.edition in CLIENT_VERIFIES_GOVERNANCE else ()
    ):
        first, at = nonces.setdefault(call.body["nonce"], call), f"{IN_REQUEST}/nonce"
        expected, actual = "a new nonce for each bundle", "that of an earlier request"
        recorder.watch("CS-5.2-11", expect(first is call, expected, actual, first, call, at=at))
    for call in calls:
        recorder.count("a request", call.violations)
    made = (_well_made(call, cast, "managed_device" in station.configured) for call in calls)
    recorder.watch("WIRE-CLIENT-REQUEST", first_broken(made))


def value_secrets(station: ScriptedStation) -> list[bytes]:
    """The account secret, and the keys that it gives the values which the client wrote."""
    cast = station.cast
    keys = {call.key for call in station.calls(Op.REPLACE) if call.key.isascii()}
    return [
        cast.account_secret,
        *(derive_key(cast.account_secret, cast.phone.actor, k) for k in keys),
    ]


def _well_made(call: Call, cast: Cast, is_managed: bool = False) -> Expectation:
    proves = _proves_device if is_managed else _proves_session
    if call.op is None:
        return well_formed(call)
    return (
        well_formed(call)
        and (_SOUND if call.op in _OPEN else proves(call, cast))
        and _is_signed(call, cast)
    )


def _ill_made(actual: str, call: Call, at: str) -> Expectation:
    return expect(False, WELL_MADE, actual, call, at=at)


def against_its_schema(call: Call, violations: Sequence[Violation]) -> Expectation:
    actual = ": ".join(["a body that its schema forbids", *map(str, violations[:1])])
    return _ill_made(actual, call, IN_REQUEST + pointer(violations[0].path if violations else ()))


def well_formed(call: Call) -> Expectation:
    """As far as that shows without the client's keys."""
    if call.op is None:
        return against_its_schema(call, call.violations) if call.status == 422 else _SOUND
    if call.header(OPERATION_HEADER) != call.op:
        actual = f"no {OPERATION_HEADER} header with {call.op}"
        return _ill_made(actual, call, IN_REQUEST_HEADER + OPERATION_HEADER)
    try:
        if call.data and call.data != (canonical := encode(call.body)):
            actual = "a body that is not canonical JSON"
            return expect(False, WELL_MADE, actual, call, _departure(call.data, canonical))
    except ValueError as error:
        at = IN_REQUEST + pointer(innermost(call.body, _has_no_canonical_form))
        return _ill_made(f"one in which {error}", call, at)
    if event := call.event:
        event_id, event_digest = identify(event)
        if event.get("event_id") != event_id:
            actual = "an Event whose id is not that of its content"
            return _ill_made(actual, call, call.in_event("event_id"))
        if members(event.get("producer_proof")).get("event_digest") != event_digest:
            actual = "an Event whose proof has the digest of other content"
            return _ill_made(actual, call, call.in_event("producer_proof", "event_digest"))
    return _SOUND


def _departure(sent: bytes, canonical: bytes) -> Shown:
    """A report lays a body out anew, which hides this. More bytes could be part of a secret."""
    pairs = enumerate(zip_longest(sent, canonical))
    at = next(at for at, (one, other) in pairs if one != other)
    found, due = (each[at : at + 1].decode(errors="backslashreplace") for each in (sent, canonical))
    value = {"offset": at, "sent": found, "canonical": due}
    return Shown("the first byte of the body that is not canonical", value, ("sent",))


def _has_no_canonical_form(value: object) -> bool:
    try:
        encode(value)
    except ValueError:
        return True
    return False


def _is_signed(call: Call, cast: Cast) -> Expectation:
    try:
        if not call.event or proof_verifies(call.event, cast.phone.signer.key.public):
            return _SOUND
        actual = "an Event whose proof does not verify under the device's key"
    except ValueError as error:
        actual = f"one in which {error}"
    return _ill_made(actual, call, call.in_event("producer_proof", "jws"))


def _proves_device(call: Call, cast: Cast) -> Expectation:
    key = cast.phone.signer.key.public
    request = managed_devices.DeviceRequest(call.url, dict(call.headers), call.data, call.method)
    try:
        http_signatures.verify(request, key, managed_devices.key_id(key), int(call.started * 1000))
    except http_signatures.BadSignature as error:
        actual = f"one that the managed device has not signed: {error}"
        return _ill_made(actual, call, f"{IN_REQUEST_HEADER}Signature")
    return _SOUND


def _proves_session(call: Call, cast: Cast) -> Expectation:
    """A report redacts both headers, so the words must say what is wrong in them."""
    if call.header("Authorization").lower() != f"DPoP {cast.grant}".lower():
        actual = "no Authorization header with the scheme DPoP and the session's grant"
        return _ill_made(actual, call, f"{IN_REQUEST_HEADER}Authorization")
    try:
        flaw = _flaw_in_proof(call, cast) if call.header("DPoP") else "no DPoP proof"
    except ValueError as error:
        flaw = f"one in which {error}"
    return _ill_made(flaw, call, f"{IN_REQUEST_HEADER}DPoP") if flaw else _SOUND


def _flaw_in_proof(call: Call, cast: Cast) -> str | None:
    signer, claims = dpop.read_proof(call.header("DPoP"))
    htu = str(claims.get("htu"))
    if "?" in htu or "#" in htu:
        return "a DPoP proof whose htu has a query or a fragment"
    held = {
        "key is not the session's": signer == dpop.thumbprint(cast.proof_key.public),
        "ath is not the grant's hash": claims.get("ath") == dpop.grant_hash(cast.grant),
        "htm is not the request's method": claims.get("htm") == call.method,
        "htu is not the request's URL": unquote(dpop.normal_url(htu))
        == unquote(dpop.normal_url(call.url)),
    }
    return next((f"a DPoP proof whose {flaw}" for flaw in held if not held[flaw]), None)
