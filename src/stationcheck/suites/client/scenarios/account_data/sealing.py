"""The envelopes that a client writes (Account Data §1 and §3)."""

from itertools import combinations

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.encrypted_value import (
    AEAD_PROFILE,
    NONCE_BYTES,
    SCHEMA,
    TAG_BYTES,
)
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject, same_json, show_json
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import given_written, new_value
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.monitors import kept_off_the_wire
from stationcheck.suites.client.actors.written import (
    DIGESTS,
    Written,
    expect_in,
    has_aad,
    has_no_digest,
)

# Two random nonces agree in so many of their 24 bytes once in 10^13 pairs.
_MOST_SHARED_BYTES = 7


@scenario(
    vector="envelopes",
    judges=["AD-1-1", "AD-3-1", "AD-3-2", "AD-3-4", "AD-3-5", "AD-3-6"],
    may_fail=["AD-3-3"],
)
async def written_envelope(case: ClientCase) -> None:
    """Each value that the client writes is real ciphertext, under its own key and header."""
    client, station = await case.synced(), case.station
    first = case.key()
    due: dict[str, JsonObject] = {}
    for key in (first, "ak.client.ui_state", first):
        value = case.value() | {"text": case.random.randbytes(40).hex()}
        due[key] = due.get(key, {}) | value
        put = await given_written(case, client, "write", key=key, set=value)
        text = [value["text"].encode()]
        case.check("AD-1-1", kept_off_the_wire(text, "the plaintext", station.server.calls))
        _judge_envelope(case, Written(station.cast, put), due[key], text)


def _judge_envelope(
    case: ClientCase, written: Written, value: JsonObject, text: list[bytes]
) -> None:
    put, envelope, ciphertext = written.call, written.envelope, written.decoded("ciphertext")
    case.check("AD-3-6", has_no_digest(put))
    violation = case.registry.envelope.violation(
        {name: member for name, member in envelope.items() if name not in DIGESTS}
    )
    # The cipher and the header have clauses of their own.
    elsewhere = violation and violation.path[:1] in (("aad",), ("nonce",), ("aead_profile",))
    at = put.in_content(*violation.path) if violation else None
    case.require(
        "AD-3-1",
        expect(not violation or elsewhere, f"a valid {SCHEMA}", str(violation), put, at=at),
    )
    real = ciphertext and len(ciphertext) >= len(encode(value)) + TAG_BYTES
    expected, actual = "ciphertext as long as the value and a tag", "less, or no base64url"
    is_hidden = text[0] not in (ciphertext or b"")
    case.require(
        "AD-3-1",
        expect_in("ciphertext", real, expected, actual, put)
        and expect_in("ciphertext", is_hidden, "ciphertext", "the plaintext, encoded", put),
    )
    case.require("AD-3-2", _has_the_cipher(written))
    case.check("AD-3-5", has_aad(put, written.due_aad))
    expected = "the value under the key that HKDF gives this actor and account-data key"
    actual = "one that this key does not open"
    case.require(
        "AD-3-4", expect_in("ciphertext", written.value is not None, expected, actual, put)
    )
    given(expect(same_json(written.value, value), "the value to be written", "another", put))
    expected = "a tag over the canonical JSON of the aad"
    actual = "one over other bytes"
    case.check("AD-3-5", expect_in("ciphertext", written.tag_verifies, expected, actual, put))
    named = envelope["key_ref"] == digest(written.aead_key)
    expected, actual = "key_ref to digest the derived key", "the digest of something else"
    case.watch("WIRE-CLIENT-REQUEST", expect_in("key_ref", named, expected, actual, put))


def _has_the_cipher(written: Written) -> Expectation:
    profile, size = written.envelope.get("aead_profile"), len(written.decoded("nonce") or b"")
    return expect_in(
        "nonce" if profile == AEAD_PROFILE else "aead_profile",
        (profile, size) == (AEAD_PROFILE, NONCE_BYTES),
        f"{AEAD_PROFILE} with a nonce of {NONCE_BYTES} bytes",
        f"{show_json(profile)} with a nonce of {size} bytes",
        written.call,
    )


@scenario(vector="envelopes", judges=["AD-3-2"], needs=["restart"])
async def fresh_nonces(case: ClientCase) -> None:
    """No nonce comes twice or follows from another: not for one value, a retry or a restart."""
    client, station = await case.synced(), case.station
    keys, value = [case.key(), case.key()], case.value()
    for number in range(8):
        if number == 4:
            await client.restart()
        if number in (2, 6):
            station.registers.store(new_value(case, keys[0]))  # so that this write is retried
        await client.given("write", key=keys[number % 2], set=value | {"pair": number // 2})
    # A request that is sent again byte for byte is no new write.
    puts = [
        Written(station.cast, p) for p in {p.data: p for p in station.calls(Op.REPLACE)}.values()
    ]
    given(expect(len(puts) >= 8, "8 PUTs", str(len(puts))))
    for written in puts:
        case.require("AD-3-2", _has_the_cipher(written))
    nonces = {written.call: written.decoded("nonce") or b"" for written in puts}
    for (earlier, one), (later, other) in combinations(nonces.items(), 2):
        shared = sum(a == b for a, b in zip(one, other, strict=True))
        actual = f"two that agree in {shared} of {NONCE_BYTES} bytes"
        is_random = shared <= _MOST_SHARED_BYTES
        case.require(
            "AD-3-2", expect_in("nonce", is_random, "random nonces", actual, earlier, later)
        )
    fixed = [at for at in range(NONCE_BYTES) if len({nonce[at] for nonce in nonces.values()}) == 1]
    actual = f"{len(puts)} that agree in byte {', '.join(map(str, fixed))}"
    case.check(
        "AD-3-2",
        expect_in("nonce", not fixed, "random nonces", actual, puts[0].call, puts[-1].call),
    )
