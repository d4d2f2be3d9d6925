"""KeyPackages, and Commits of our own: staged first, and installed once accepted (§15)."""

from dataclasses import dataclass

from stationcheck.arkret.mls.library import Group, Library
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.events import MLS_COMMIT
from stationcheck.arkret.protocol.ids import new_id, stream_ref
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import ClientError, Refused
from stationcheck.suites.client.reference.mls.epochs import verifying
from stationcheck.suites.client.reference.mls.keystore import Keystore
from stationcheck.suites.client.reference.realms.current import Current
from stationcheck.suites.client.reference.realms.rows import Rows
from stationcheck.suites.client.reference.wire import Wire


@dataclass
class Additions:
    keystore: Keystore
    library: Library
    wire: Wire
    rows: Rows
    current: Current

    def key_package(self) -> str:
        own = self.wire.identity
        with verifying("a KeyPackage"), self.keystore.changing() as held:
            package = self.library.key_package(own.actor, SigningKey(own.signing_key))
            held.packages[package.public] = vars(package)
        return package.public

    def add(self, realm_id: str, claim: JsonObject) -> None:
        scope, held, own = stream_ref(realm_id), self.keystore.read(), self.wire.identity
        if not (group := held.group(scope)):
            raise ClientError("this device is not in the Realm's group")
        with verifying("the addition"):
            binding = mls.binding(scope, held.base(scope), group.epoch, self.revision(scope))
            made = self.library.commit(group, binding, [claim["keypackage"]])
            event = self.wire.event(MLS_COMMIT, realm_id, mls.commit_payload(binding, made.commit))
            unsigned = mls.welcome_delivery(event, claim, str(made.welcome))
        signer = (SigningKey(own.signing_key), own.verification_method, event["created_at"])
        self.stage(event, made.group)
        self.submit(event, WELCOME.sign(self.wire.edition, unsigned, *signer))
        self.install(event)

    def revision(self, scope: JsonObject) -> int:
        selector = {"kind": "mls_group", "scope_ref": scope}
        (result,) = (
            r for r in self.current.results(scope["realm_id"]) if r["selector"] == selector
        )
        return int(result["value"]["current_key_access_revision"])

    def stage(self, event: JsonObject, group: Group) -> None:
        with self.keystore.changing() as held:
            held.staged[event["event_id"]] = vars(group)

    def submit(self, event: JsonObject, welcome: JsonObject) -> None:
        key = new_id("").rpartition(":")[2]
        body = {"commit_event": event, "welcomes": [welcome], "idempotency_key": key}
        outcome = self.wire.call(Op.SUBMIT_EVENT, body=body)
        if "commit" not in outcome:
            raise Refused(Op.SUBMIT_EVENT, outcome.get("reason_code") or outcome["status"], outcome)
        self.rows.check(event["scope_ref"], {"commit": outcome["commit"], "event": event})

    def install(self, event: JsonObject) -> None:
        with self.keystore.changing() as held:
            staged = Group(**held.staged.pop(event["event_id"]))
            held.install(event["scope_ref"], staged, event["event_id"])
