"""The signatures of our peers, and a Station without their hooks."""

import base64
import hashlib
import re

import pytest
from nacl.signing import VerifyKey

from stationcheck.arkret import peer_routes
from stationcheck.arkret.peer_routes import Party
from stationcheck.arkret.protocol.http_signatures import BadSignature, Post, signed_headers, verify
from stationcheck.arkret.protocol.signing import SigningKey
from support.harness import editing

KEY, KEY_ID, NOW_MS = SigningKey(bytes(32)), "did:webvh:Qm:a.example#key", 1_800_000_000_000
URL, BODY = "https://b.example:8448/_arkret/peer/events", b'{"a":1}'
HEADERS = peer_routes.headers_of(peer_routes.SUBMIT, Party("a", "here"), Party("b", "there"))


def signed():
    return signed_headers(Post(URL, HEADERS, BODY), KEY, KEY_ID, NOW_MS)


def test_the_signature_is_over_the_base_that_rfc_9421_defines():
    headers = {name.lower(): value for name, value in signed().items()}
    parameters = headers["signature-input"].removeprefix("sig1=")
    digest = base64.b64encode(hashlib.sha256(BODY).digest()).decode()
    due = {
        "@method": "POST",
        "@target-uri": URL,
        "@authority": "b.example:8448",
        "arkret-operation": "ak.peer.events.command.submit.v1",
        "content-digest": f"sha-256=:{digest}:",
        "source-service-id": "a",
        "destination-service-id": "b",
        "source-trust-domain": "here",
        "destination-trust-domain": "there",
    }
    covered, *rest = parameters.split(";")
    assert re.findall('"(.*?)"', covered) == list(due)
    assert {*rest} == {
        "created=1800000000",
        "expires=1800000300",
        'alg="ed25519"',
        f'keyid="{KEY_ID}"',
    }
    lines = [
        f'"{name}": {value}' for name, value in (due | {"@signature-params": parameters}).items()
    ]
    signature = base64.b64decode(headers["signature"].removeprefix("sig1=").strip(":"))
    assert VerifyKey(KEY.public).verify("\n".join(lines).encode(), signature)


@pytest.mark.parametrize(
    ("url", "changed", "body", "later_ms"),
    [
        (URL + "s", {}, BODY, 0),
        (URL, {"Destination-Service-ID": "c"}, BODY, 0),
        (URL, {"Idempotency-Key": "unsigned"}, BODY, 0),
        (URL, {}, b'{"a":2}', 0),
        (URL, {}, BODY, 31_000),
    ],
)
def test_the_reference_refuses_what_was_not_signed_just_now(url, changed, body, later_ms):
    verify(Post(URL, signed(), BODY), KEY.public, KEY_ID, NOW_MS)
    with pytest.raises(BadSignature):
        verify(Post(url, signed() | changed, body), KEY.public, KEY_ID, NOW_MS + later_ms)


def test_without_the_hooks_the_clauses_are_untested_and_gate_only_if_strict(cli, station):
    def drop_hooks(body):
        body["hooks"] = sorted(set(body["hooks"]) - {"peers", "remote_members"})

    with editing(station, "capabilities/get", drop_hooks) as control:
        arguments = (
            "run",
            "first_write",
            "replication",
            "--url",
            station,
            "--control-url",
            control,
        )
        run, strict = cli(*arguments), cli(*arguments, "--strict", "--out", "strict")
    assert run.having("untested") >= {"CS-8.1-2", "CS-10.1-18", "CS-15-2"}
    assert (run.code, strict.code) == (0, 3)
