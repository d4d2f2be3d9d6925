"""What an introspected grant lets an Agent's runtime do."""

from urllib.parse import urlsplit

from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.variations.coland.checks import demand
from stationcheck.suites.station.variations.coland.store import Facts

# Of the routes that Coland opens to an Agent, those that the reference has.
_OPERATIONS = {
    "GET device_messages": "ak.self.device_messages.read.list.v1",
    "POST device_messages": "ak.self.device_messages.command.send.v1",
    "POST device_messages/ack": "ak.self.device_messages.command.ack.v1",
    "POST actor-private-events": "ak.self.actor_private_events.command.submit.v1",
    "POST events": "ak.self.events.command.submit.v1",
    "POST streams/scan": "ak.self.committed_event.read.scan.v1",
    "GET realm-state-snapshot/head": "ak.self.realm_state_snapshot.read.manifest_head.v1",
}


def runtime_of(accounts: Accounts, grant: JsonObject, method: str, url: str) -> Device:
    holder, agent_id = grant["holder_binding"], grant["account_id"]["principal_id"]
    demand(
        holder["agent_id"] == agent_id and Facts(accounts.database).get("agent", agent_id),
        "unauthenticated",
        "the grant names no Agent of this Station",
    )
    runtime = accounts.device(holder["verification_method"])
    named = (agent_id, holder["agent_key_authorization_ref"])
    if (
        not runtime
        or not runtime.active
        or (runtime.account, runtime.authorization_event_id) != named
    ):
        raise Refusal("auth_expired", "the grant's key is not the Agent's active one")
    operation = _OPERATIONS.get(f"{method} {urlsplit(url).path.partition('/_arkret/self/')[2]}")
    demand(operation, "capability_denied", "this operation is closed to Agents")
    demand(operation in grant["scopes"], "capability_denied", "the grant lacks this operation")
    return runtime
