"""An Agent's current key is the Station's to say, each time anew (Client Sync §3.2)."""

from dataclasses import dataclass

from stationcheck.arkret import signer_query
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.client.reference.failures import Rejected, demand
from stationcheck.suites.client.reference.realms.rows import Rows
from stationcheck.suites.client.reference.realms.timelines import Timelines


@dataclass
class AgentSigners:
    rows: Rows
    timelines: Timelines

    def current_key(self, realm_id: str, account_id: JsonObject, method: str) -> bytes | None:
        wire, selector = self.rows.wire, signer_query.agent_selector(account_id, method)
        context = {
            "request_id": new_id("request"),
            "realm_id": realm_id,
            "recipient_account_id": wire.identity.account_id,
        }
        asking = context | {"queries": [selector]}
        answer = wire.post_unregistered(signer_query.OPERATION, signer_query.PATH, asking)
        results = list(
            map(members, elements(answer.get(signer_query.results_member(wire.edition))))
        )
        is_ours = [each.get("selector") for each in results] == [selector]
        demand(is_ours and context.items() <= answer.items(), "a key answers another query")
        if results[0].get("status") != "resolved":
            return None
        try:
            return from_b64u(results[0]["key"][signer_query.key_member(wire.edition)])
        except (LookupError, TypeError, ValueError):
            raise Rejected("a resolved signer has no key") from None
