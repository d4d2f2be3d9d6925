"""What a client's writes show of its encryption to anybody, with no key (Account Data §3, §5.2)."""

from contextlib import suppress

from stationcheck.arkret.protocol.encrypted_value import (
    AEAD_PROFILE,
    NONCE_BYTES,
    SCHEMA,
    TAG_BYTES,
    aad_of,
)
from stationcheck.jsondata import JsonObject, members, parse_json
from stationcheck.spec.schemas import Schema
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.model.hearing import Findings
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.written import (
    DIGESTS,
    decoded,
    expect_in,
    has_aad,
    has_no_digest,
)

_WITH_CLAUSES_OF_THEIR_OWN = ("aad", "nonce", "aead_profile", *DIGESTS)
_SHORTEST_TELLING_JSON = 10  # random bytes are all but never JSON of this length
_REVISION = "expected_server_revision"


class Envelopes:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._by_nonce: dict[bytes, Call] = {}
        self._by_ciphertext: dict[int, Call] = {}
        self._conflicts: dict[tuple[str, str, object], Call] = {}
        """By the signer, the key and the revision that the conflict has named."""

    def judge(self, put: Call) -> Findings:
        """Every expectation that this write could have broken, whether it held or not."""
        envelope = members(put.content)
        nonce, ciphertext = decoded(envelope, "nonce"), decoded(envelope, "ciphertext")
        if not nonce or not ciphertext:
            member = "ciphertext" if nonce else "nonce"
            at = put.in_content(member) if member in envelope else put.in_content()
            actual = f"a value with no {member} in base64url"
            yield "AD-3-1", expect(False, "an envelope with ciphertext", actual, put, at=at)
            return
        yield from self._judge_ciphertext(put, envelope, ciphertext)
        yield from self._judge_nonce(put, envelope, nonce)
        yield "AD-3-5", has_aad(put, aad_of(put.event.get("actor_id", {}), put.key))
        yield "AD-3-6", has_no_digest(put)
        yield from self._judge_retry(put)

    def _judge_ciphertext(self, put: Call, envelope: JsonObject, ciphertext: bytes) -> Findings:
        violations = self._schema.violations({n: envelope[n] for n in envelope.keys() - DIGESTS})
        own = (v for v in violations if not v.path or v.path[0] not in _WITH_CLAUSES_OF_THEIR_OWN)
        violation, first = next(own, None), self._by_ciphertext.setdefault(hash(ciphertext), put)
        earlier = members(first.content)
        is_fixed = earlier["ciphertext"] == envelope["ciphertext"]
        is_fixed &= earlier["nonce"] != envelope["nonce"]
        is_plain = _is_json(ciphertext) or _is_json(ciphertext[:-TAG_BYTES])
        at = put.in_content(*violation.path) if violation else None
        fixed = "the same bytes under another nonce"
        yield (
            "AD-3-1",
            expect(not violation, f"a valid {SCHEMA}", str(violation), put, at=at)
            and expect_in("ciphertext", not is_plain, "ciphertext", "the plaintext, encoded", put)
            and expect_in("ciphertext", not is_fixed, "ciphertext", fixed, first, put),
        )

    def _judge_nonce(self, put: Call, envelope: JsonObject, nonce: bytes) -> Findings:
        expected = f"a fresh nonce of {NONCE_BYTES} bytes"
        pair = sorted((self._by_nonce.setdefault(nonce, put), put), key=lambda call: call.started)
        is_one_write = len({each.payload[_REVISION] for each in pair}) == 1 or not pair[0].accepted
        is_retry = pair[0].content == pair[1].content and is_one_write
        profile = envelope.get("aead_profile")
        yield (
            "AD-3-2",
            expect_in("nonce", len(nonce) == NONCE_BYTES, expected, f"one of {len(nonce)}", put)
            and expect_in("nonce", is_retry, expected, "the nonce of an earlier write", *pair)
            and expect_in(
                "aead_profile", profile == AEAD_PROFILE, AEAD_PROFILE, "another cipher", put
            ),
        )

    def _judge_retry(self, put: Call) -> Findings:
        signer = str(members(put.event.get("producer_proof")).get("verification_method"))
        lost = self._conflicts.pop((signer, put.key, put.payload[_REVISION]), None)
        if lost and lost.started + lost.seconds <= put.started:
            expected, actual = "a merge, encrypted anew", "the refused envelope again"
            is_new = lost.content != put.content
            yield "AD-5.2-5", expect_in("ciphertext", is_new, expected, actual, lost, put)
        details = _details_of(put)
        if "current_entry" in details and isinstance(details.get("current_revision"), int):
            self._conflicts[signer, put.key, details["current_revision"]] = put


def _details_of(put: Call) -> JsonObject:
    """Of a conflict, from wherever they stand."""
    with suppress(ValueError):
        problem = {} if put.accepted else members(parse_json(put.answer))
        if str(problem.get("type")).endswith("/cas_conflict"):
            return problem | members(problem.get("details"))
    return {}


def _is_json(data: bytes) -> bool:
    with suppress(ValueError):
        return len(data) >= _SHORTEST_TELLING_JSON and isinstance(parse_json(data), dict | list)
    return False
