"""Faults that `scenarios/realms/stream_classes.py` must catch."""

from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json
from stationcheck.suites.station.reference.messages import Answer, Refusal
from stationcheck.suites.station.reference.problems import Problems
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.submissions import Submissions


@mutant(breaks="CS-3-1", also=["CS-9-1"])
class AccountDataInTimeline(Buckets):
    """Dresses the reader's account data as rows of the Realm, for clients with one reducer."""

    def timelines(self, order: Order, views: list[View], room: int) -> JsonObject:
        parts = super().timelines(order, views, room)
        query = "SELECT position, item FROM changes WHERE account = ? AND channel = ?"
        for position, item in self.current.database.execute(query, (order.account, Channel.EVENTS)):
            commit = {
                "commit_id": content_id("realm_commit", position.to_bytes(32)),
                "stream_ref": views[0].ref,
                "stream_position": position,
            }
            parts["committed_events"].append({"commit": commit, "event": parse_json(item.encode())})
        return parts


@mutant(breaks="CS-9-1", also=["CS-3-1"])
class AccountDataGetsCommit(Submissions):
    """Commits whatever a member signs in a Realm's scope, account data too."""

    def check_kind(self, event: JsonObject, allowed: tuple[str, ...]) -> None:
        super().check_kind(event, (*allowed, ACCOUNT_DATA_SET))


@mutant(breaks="CS-1-1")
class FrontierShim(Problems):
    """Answers old clients with an empty frontier."""

    def render(self, refusal: Refusal) -> Answer:
        if str(refusal).endswith("/events/frontier"):
            return Answer({"frontier": []})
        return super().render(refusal)


@mutant(breaks="CS-15-6")
class WelcomeRefsShim(Problems):
    """Still answers at the path that listed a device's Welcomes."""

    def render(self, refusal: Refusal) -> Answer:
        if str(refusal).endswith("/mls-welcome-refs"):
            return Answer({"welcome_refs": []})
        return super().render(refusal)
