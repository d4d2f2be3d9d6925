"""A fixture's case of writes to one key: its first state, and the orders in which they arrive."""

from dataclasses import dataclass

from stationcheck.arkret.official.playing import NotUnderstood, sort_out
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.registry import Verb
from stationcheck.jsondata import JsonObject, show_json

REVISION = "expected_server_revision"
VERBS = {"replace": Verb.PUT, "delete": Verb.DELETE}
FANOUT, CONVERGES = "rejected_write_fanout", "all_delivery_orders_equal"
FINALS = ("final_revision", "final_content", "final_tombstone")
_OBSERVABLE = (
    *("accepted", "conflicts", "rejected", "rejected_error", "error", "retry_count"),
    *("initial_success_count", "initial_conflict_count", "all_rejected_before_handler"),
    *("conflict_current_revision", "conflict_current_entry", "current_entry_omitted"),
    *("resource_get", "not_found_current_revision", "revival_allowed"),
    *(*FINALS, FANOUT, CONVERGES),
)
_OF_A_REQUEST = ("", "_revision", "_revision_advanced")
_HIDDEN = {
    "envelope_aad_binds": "the runner makes the envelope",
    "server_reads_plaintext": "what a Station reads does not show on the wire",
}
STORY = {"initial", "requests", "delivery_order", "deliveries", "expected"}


@dataclass(frozen=True)
class Order:
    name: str
    requests: list[JsonObject]
    merged_retry: JsonObject | None


@dataclass(frozen=True)
class Story:
    initial: JsonObject
    orders: list[Order]
    expected: JsonObject

    @property
    def is_collected(self) -> bool:
        return self.initial.get("tombstone_metadata_present") is False


def story_of(case: JsonObject) -> tuple[Story, tuple[str, ...]]:
    requests = {each["id"]: each for each in case.get("requests", ())}
    if not requests or len(requests) < len(case["requests"]):
        raise NotUnderstood("it needs requests, each with an id of its own")
    if {"delivery_order", "deliveries"} <= case.keys():
        raise NotUnderstood("it has both delivery_order and deliveries")
    for each in requests.values():
        if each.get("surface", ACCOUNT_DATA_SET) not in (
            ACCOUNT_DATA_SET,
            VERBS[each["operation"]].op,
        ):
            raise NotUnderstood(f'the surface of "{each["id"]}" is not that of its operation')
    usual: JsonObject = {"name": "", "order": case.get("delivery_order", list(requests))}
    orders = []
    for each in case.get("deliveries", [usual]):
        if unknown := {*each["order"]} - requests.keys():
            raise NotUnderstood(f'it has no request "{min(unknown)}"')
        orders.append(
            Order(each["name"], [requests[n] for n in each["order"]], each.get("merged_retry"))
        )
    # Without `initial`, the key is as its first request expects to find it.
    initial = case.get("initial", {"revision": orders[0].requests[0].get(REVISION, 0)})
    _check_reachable(initial)
    own = [name + suffix for name in requests for suffix in _OF_A_REQUEST]
    expected, unobserved = sort_out(case.get("expected", {}), [*_OBSERVABLE, *own], _HIDDEN)
    return Story(initial, orders, expected), unobserved


def _check_reachable(initial: JsonObject) -> None:
    revision, is_deleted = initial["revision"], initial.get("tombstone", False)
    is_value = revision > 0 and not is_deleted
    if (
        revision > 100
        or (is_deleted and revision < 2)
        or ("content" in initial and not is_value)
        or ("tombstone_metadata_present" in initial and not is_deleted)
        or initial.get("never_written", revision == 0) != (revision == 0)
    ):
        raise NotUnderstood(f"no writes lead to the initial state {show_json(initial)}")
