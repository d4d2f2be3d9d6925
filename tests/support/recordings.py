"""Exchanges written by hand, as entries of a HAR file."""

import json
import os

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, sha256
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, seal
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET, sign_event
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import NDJSON, OPERATION_HEADER, PROBLEM_TYPE_PREFIX, Op
from stationcheck.jsondata import members
from stationcheck.watch.recordings import events_in
from support.client_world import ACCOUNT, REALM, SECRET
from support.harness import write
from support.watching import ROUTES, judged

ENTRY = "/_arkret/self/account_data/"
KEY = "ak.client.ui_state"
STATION_URL = "https://station.example"


class Person:
    """Makes the requests of one session, and what a valid Station answers to them."""

    def __init__(self, name):
        self.grant = f"grant-of-{name}-{b64u(sha256(name.encode()))}"
        self.actor = account_actor({**ACCOUNT, "principal_id": f"ak:did_core:web:{name}.example"})
        self._method = f"did:web:{name}.example#ak:device:019a0000-0000-7000-8000-0000000000aa"

    def seal(self, value="a value", nonce=None):
        return seal(SECRET, self.actor, KEY, value, nonce or os.urandom(NONCE_BYTES))

    def put(self, expecting, content, answer=None):
        event = {
            "kind": ACCOUNT_DATA_SET,
            "actor_id": self.actor,
            "realm_id": REALM,
            "scope_ref": stream_ref(REALM),
            "created_at": "2026-10-01T12:00:00.000Z",
            "payload": {"key": KEY, "expected_server_revision": expecting},
        }
        event["payload"]["encrypted_payload"] = content
        body = encode({"set_event": {"event": sign_event(event, SigningKey(SECRET), self._method)}})
        return self.asks(
            "PUT", Op.REPLACE, ENTRY + KEY, answer or entry(expecting + 1, content), body
        )

    def get(self, answer):
        return self.asks("GET", Op.GET, ENTRY + KEY, answer)

    def asks(self, method, op, path, answer, body=b""):
        """An entry of a HAR file, without its times. A list is the frames of a stream."""
        is_stream, status = isinstance(answer, list), members(answer).get("status", 200)
        text = "".join(f"{json.dumps(f)}\n" for f in answer) if is_stream else json.dumps(answer)
        kind = NDJSON if is_stream else f"application/{'problem+' * (status != 200)}json"
        asked = {OPERATION_HEADER: op, "Authorization": f"Bearer {self.grant}"}
        return {
            "request": {"method": method, "url": STATION_URL + path, "headers": pairs(asked)}
            | ({"postData": {"text": body.decode()}} if body else {}),
            "response": {
                "status": status,
                "headers": pairs({OPERATION_HEADER: op, "Content-Type": kind}),
                "content": {"size": len(text), "text": text},
            },
        }


def pairs(headers):
    return [{"name": name, "value": value} for name, value in headers.items()]


def entry(revision, content):
    when = f"2026-10-01T12:00:{revision:02}.000Z"
    return {"account_data_key": KEY, "revision": revision, "content": content, "updated_at": when}


def refusal(status, code, **more):
    problem = {"type": PROBLEM_TYPE_PREFIX + code, "title": "No", "detail": "no"}
    return problem | {"status": status} | more


def conflict(revision, content):
    details = {"account_data_key": KEY, "current_revision": revision}
    return refusal(409, "cas_conflict", **details, current_entry=entry(revision, content))


def har(*entries, creator="a test"):
    """One a second, unless they have times of their own."""
    timed = [
        {"startedDateTime": f"2026-10-01T12:{n // 60:02}:{n % 60:02}.000Z", "time": 10} | each
        for n, each in enumerate(entries)
    ]
    return {"log": {"version": "1.2", "creator": {"name": creator}, "entries": timed}}


def judged_har(folder, document, **options):
    return judged(events_in(write(folder, "traffic.har", document), ROUTES), **options)
