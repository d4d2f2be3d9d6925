"""The reference client's driver. Run as a program, it speaks the driver protocol on its stdio."""

import argparse
import codecs
import json
import secrets
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stationcheck.arkret.client import Client, ClientError, Identity, Job, Keyring
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.registry import Registry
from stationcheck.engine.hosting import reach
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import BASE, editions

CAPABILITIES = [
    *("restart", "contacts", "new_namespace_key", "intents", "deliveries", "welcomes"),
    *("notifications", "realms", "roster", "backfill", "resolve", "submit"),
    *("handoffs", "agent_signers", "mls", "clear_plaintexts"),
    *("runtime_approvals", "strand_watches", "key_backup", "managed_devices"),
]


class Driver:
    """Each public method is a call of the protocol."""

    def __init__(self, registry_of: Callable[[str], Registry], parts: Sequence[type]) -> None:
        self._registry_of, self._parts = registry_of, parts
        self._notifications: dict[str, JsonObject] = {}

    def hello(self, protocol: int) -> JsonObject:
        return {"protocol": 1, "name": "stationcheck's reference", "capabilities": CAPABILITIES}

    def configure(self, **given: Any) -> None:
        self._given, secret = given, given["account_secret"]
        identity = Identity(
            given["station_url"],
            given["account_id"],
            given["verification_method"],
            given["control_realm_id"],
            from_b64u(given["signing_key"]),
            given["session"]["grant"],
            from_b64u(seed) if (seed := given["session"]["proof_key"]) else None,
            given.get("mls", {}).get("device_authorize_event_id"),
            given.get("managed_device"),
        )
        keyring = Keyring(
            from_b64u(secret) if secret else secrets.token_bytes(32),  # until `recover`
            [from_b64u(key) for key in given["namespace_keys"]],
            {method: from_b64u(key) for method, key in given["public_keys"].items()}.get,
        )
        self._handler_url, self._realm_ids = urlsplit(given["handler_url"]), given["realm_ids"]
        self._client = Client(
            Path(given["folder"], "client.db"),
            identity,
            keyring,
            self._handle,
            self._realm_ids,
            registry=self._registry_of(given.get("edition", BASE.id)),
            parts=self._parts,
        )
        self._client.store.stop_syncing()
        self._client.store.execute("CREATE TABLE IF NOT EXISTS handled (job TEXT)")

    def write(self, key: str, **edit: JsonObject) -> None:
        self._client.edit(key, lambda value: (value or {}) | edit["set"])

    def sync(self) -> None:
        self._client.sync()

    def state(self) -> JsonObject:
        client = self._client
        realm_ids = dict.fromkeys(
            [*self._realm_ids, *(ref["realm_id"] for ref in client.streams())]
        )
        return {
            "account_data": {key: vars(value) for key, value in client.account_data().items()},
            "intents": [{"draft_id": i["draft_id"], "state": i["state"]} for i in client.intents()],
            "handled": client.store.documents("SELECT job FROM handled"),
            "streams": [
                {
                    "stream_ref": ref,
                    "timeline": [r["commit"]["commit_id"] for r in client.timeline(ref)],
                }
                for ref in client.streams()
            ],
            "current": [
                {"realm_id": realm_id, "selector": result["selector"], "value": result.get("value")}
                for realm_id in realm_ids
                for result in client.current(realm_id)
            ],
            "members": [
                {"realm_id": realm_id, "actor_id": actor}
                for realm_id in realm_ids
                for actor in client.members(realm_id)
            ],
            "groups": client.groups(),
            "plaintexts": [
                {"event_id": event_id, "body": content["body"]}
                for event_id, content in client.plaintexts().items()
            ],
        }

    def write_contact(self, principal_id: str, **edit: JsonObject) -> None:
        self._client.edit_contact(principal_id, lambda value: (value or {}) | edit["set"])

    def contact(self, principal_id: str) -> JsonObject:
        note = self._client.contact(principal_id)
        return {"notes": [] if note is None else [note]}

    def rotate(self, principal_ids: list[str]) -> None:
        self._client.rotate(principal_ids)

    def backfill(self, stream_ref: JsonObject) -> None:
        self._client.backfill(stream_ref)

    def resolve(self, event_id: str) -> JsonObject:
        return {"committed_event_ref": self._client.resolve(event_id)}

    def submit(self, realm_id: str, kind: str, payload: JsonObject) -> JsonObject:
        return {"committed_event_ref": self._client.submit(realm_id, kind, payload)}

    def agent_signer(
        self, realm_id: str, account_id: JsonObject, verification_method: str
    ) -> JsonObject:
        key = self._client.agent_signer(realm_id, account_id, verification_method)
        return {"public_key": b64u(key) if key else None}

    def approve_runtime(self, notification_id: str) -> JsonObject:
        if notification_id not in self._notifications:
            raise ClientError("no such notification has come")
        return {"approved": self._client.approve_runtime(self._notifications[notification_id])}

    def strand_watch(self, realm_id: str, strand_id: str) -> None:
        self._client.strand_watch(realm_id, strand_id)

    def back_up(
        self, recovery_public_key: str, device_authorize_event_id: str, device_generation_ref: int
    ) -> None:
        key = from_b64u(recovery_public_key)
        self._client.back_up(key, device_authorize_event_id, device_generation_ref)

    def recover(self, recovery_private_key: str) -> None:
        secret = self._client.recover(from_b64u(recovery_private_key))
        self._client.close()
        self.configure(**self._given | {"account_secret": b64u(secret)})

    def key_package(self) -> JsonObject:
        return {"key_package": self._client.key_package()}

    def add_member(self, realm_id: str, claim: JsonObject) -> None:
        self._client.add_member(realm_id, claim["claims"][0])

    def clear_plaintexts(self) -> None:
        self._client.clear_plaintexts()

    def _handle(self, job: Job, execute: Callable[..., sqlite3.Cursor]) -> None:
        named = {"kind": job.kind, "id": job.id}
        self._post(named | {"step": "before"})
        if job.kind == "notification":
            self._notifications[job.id] = job.body
        execute("INSERT INTO handled VALUES (?)", (json.dumps(named),))
        self._post(named | {"step": "after"})

    def _post(self, step: JsonObject) -> None:
        with closing(HTTPConnection(self._handler_url.netloc)) as connection:
            connection.request("POST", self._handler_url.path, json.dumps(step))
            if connection.getresponse().status != 200:
                raise ClientError("the handler failed")


def prepare(arguments: Sequence[str]) -> Callable[[], None]:
    """Does what all drivers of a run have in common, and returns the main function of one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", type=Path)
    parser.add_argument("--edition", choices=list(editions()), help="That of the mutants.")
    parser.add_argument("--mutant", action="append", default=[])
    parser.add_argument("--variation")
    parser.add_argument("--reach-log", type=Path, help=argparse.SUPPRESS)
    options, parts = parser.parse_args(arguments), []
    if options.reach_log:
        reach.trace_into(options.reach_log)
    spec = Spec(options.spec, options.edition)
    if options.mutant or options.variation:
        from stationcheck.engine.authoring.faults import chosen_parts, mutants_in, variations_in
        from stationcheck.suites.client.mutants import MUTANTS
        from stationcheck.suites.client.variations import VARIATIONS

        mutants, variations = mutants_in(spec, MUTANTS), variations_in(spec, VARIATIONS)
        parts = chosen_parts(options.mutant, options.variation, mutants, variations)

    @cache
    def registry_of(edition: str) -> Registry:
        registry = Registry(spec if edition == spec.edition.id else Spec(options.spec, edition))
        return registry.with_own_schemas() if options.spec else registry

    registry = registry_of(spec.edition.id)
    # Each forked driver would load these anew.
    codecs.lookup("idna")
    for row in registry.rows:
        registry.plaintext_schema(row)
    return partial(_answer_calls, Driver(registry_of, parts))


def _answer_calls(driver: Driver) -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            reply = {"result": getattr(driver, request["call"])(**request["with"]) or {}}
        except ClientError as error:
            reply = {"refused": str(error)}
        print(json.dumps({"id": request["id"], **reply}), flush=True)


def main() -> None:
    prepare(sys.argv[1:])()


if __name__ == "__main__":
    main()
