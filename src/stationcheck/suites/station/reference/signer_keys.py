"""ak.self.signer_keys.read.resolve.v1, for an Agent's current key alone (Client Sync §3.2)."""

from dataclasses import dataclass

from stationcheck.arkret import signer_query
from stationcheck.arkret.protocol.encoding import b64u, sha256
from stationcheck.arkret.protocol.ids import content_id, stream_ref
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.messages import Answer, Device, Kind, Refusal, Request
from stationcheck.suites.station.reference.realms.access import Access
from stationcheck.suites.station.reference.realms.notary import GENERATION

_MOST_QUERIES = 64


@dataclass
class SignerKeys:
    edition: Edition
    accounts: Accounts
    access: Access

    def query(self, request: Request) -> Answer:
        body = members(request.body)
        selectors = elements(body.get("queries"))
        is_whole = body.keys() == {*signer_query.CONTEXT, "queries"}
        if not (is_whole and isinstance(body["realm_id"], str)):
            raise Refusal("schema_violation", "a query has a member too many or too few")
        if not 1 <= len(selectors) <= _MOST_QUERIES:
            raise Refusal("schema_violation", f"a query has 1 to {_MOST_QUERIES} selectors")
        self.check_recipient(request.caller, body["recipient_account_id"])
        results = [self.result(request.caller, body["realm_id"], members(s)) for s in selectors]
        context = {name: body[name] for name in signer_query.CONTEXT}
        return Answer(context | {signer_query.results_member(self.edition): results})

    def check_recipient(self, caller: Device, account_id: object) -> None:
        if account_id != caller.account_id:
            raise Refusal("not_found", "a query is for the caller's own account")

    def result(self, caller: Device, realm_id: str, selector: JsonObject) -> JsonObject:
        """Whatever is amiss, the answer is the same, so that it gives nothing away."""
        runtime = self.accounts.device(str(selector.get("verification_method")))
        if not (
            runtime
            and self.is_current(runtime)
            and self.is_named(runtime, selector)
            and all(self.access.views(each.account, realm_id) for each in (caller, runtime))
        ):
            return {"selector": selector, "status": "unavailable"}
        return {"selector": selector, "status": "resolved", "key": self.key_of(runtime)}

    def is_current(self, runtime: Device) -> bool:
        return runtime.kind is Kind.AGENT and runtime.active

    def is_named(self, runtime: Device, selector: JsonObject) -> bool:
        return selector == signer_query.agent_selector(
            runtime.account_id, runtime.verification_method
        )

    def key_of(self, runtime: Device) -> JsonObject:
        revision = self.revision_of(runtime)
        source = {
            "event_id": runtime.authorization_event_id,
            "stream_ref": stream_ref(runtime.control_realm_id),
        }
        key = {
            signer_query.key_member(self.edition): b64u(runtime.public_key),
            "authorization_ref": source | revision,
            "revision": revision,
            "governance_generation": GENERATION,
        }
        return self.edition.spell(key)

    def revision_of(self, runtime: Device) -> JsonObject:
        """This Station keeps no control Realm, so each key stands for one Commit of it."""
        query = (
            "SELECT count(*) FROM devices WHERE account = ?"
            " AND rowid <= (SELECT rowid FROM devices WHERE verification_method = ?)"
        )
        position = self.accounts.database.value(query, runtime.account, runtime.verification_method)
        commit_id = content_id("realm_commit", sha256(runtime.authorization_event_id.encode()))
        return {"commit_id": commit_id, "stream_position": position}
