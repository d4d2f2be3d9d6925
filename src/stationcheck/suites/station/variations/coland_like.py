"""The valid choices that the sources of Coland, Arkret's real Station, show.

Where the reference Station already chooses alike, nothing stands here. The manual lists the choices
that this leaves out.
"""

from dataclasses import replace
from typing import Any, ClassVar

from stationcheck.arkret.editions import OPAQUE_CURSORS
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.cursor_form import cursor_of, new_handle, stream_claims
from stationcheck.arkret.protocol.encoding import DAY_MS, HOUR_MS, digest
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, content_of, sign_event
from stationcheck.arkret.protocol.signed_objects import COMMIT, Form
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.faults import Variation, parts_of
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.deliveries.queue import QueuePage
from stationcheck.suites.station.reference.messages import Answer, Device, Kind, Refusal, Request
from stationcheck.suites.station.reference.realms.commit_feeds import CommitFeeds, Following
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.reference.realms.notary import Notary
from stationcheck.suites.station.reference.sessions import Sessions
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope
from stationcheck.suites.station.reference.stream.paging import Pager, Place
from stationcheck.suites.station.variations import choices, coland
from stationcheck.suites.station.variations.coland.buckets import BUCKETS
from stationcheck.suites.station.variations.coland.polls import POLLS


class _CursorsLastAnHour(Cursors):
    ttl_ms = HOUR_MS


class _ReadableCursors(Cursors):
    """With no MAC: a random handle is looked up."""

    editions = OPAQUE_CURSORS

    def issue(self, scope: Scope, place: Any) -> str:
        now = self.clock.now_ms()
        cursor = cursor_of(stream_claims(new_handle(), now, now + self.ttl_ms))
        row = (cursor, super().issue(scope, place))
        self.database.execute("INSERT INTO coland_cursors VALUES (?, ?)", row)
        return cursor

    def verify(self, cursor: str) -> JsonObject:
        query = "SELECT sealed FROM coland_cursors WHERE cursor = ?"
        return super().verify((cursor.isascii() and self.database.value(query, cursor)) or cursor)


class _EveryMemberPresent(Pager):
    """Empty where there is nothing, and with one Event for each key, not in write order."""

    def next_frame(self, reader: Device, place: Place) -> JsonObject:
        frame = super().next_frame(reader, place)
        if not frame:
            return frame
        data: JsonObject = {"events": [], "station_cas": {"upserts": [], "removals": []}}
        data |= frame.get("account_data", {})
        newest = {event["payload"]["key"]: event for event in data["events"]}
        empty: JsonObject = {
            "device_lists": {"changed_ids": [], "left_ids": []},
            "notifications": {"items": []},
            "to_device": {"deliveries": []},
            "realms": {},
        }
        return (
            empty | frame | {"account_data": data | {"events": [newest[k] for k in sorted(newest)]}}
        )


class _ListsTwenty(Inbox):
    default_limit = 20


class _TokensLastOneDay(Inbox):
    issued: ClassVar[dict[str, int]] = {}

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        body = super().render(reader, page)
        self.issued[body.get(self.token_name, "")] = self.cursors.clock.now_ms()
        return body

    async def acknowledge(self, request: Request) -> Answer:
        now = self.cursors.clock.now_ms()
        if self.issued.get(request.body.get(self.token_name), now) < now - DAY_MS:
            raise Refusal("param_invalid", "expired", {"reason_code": "invalid_ack_token"})
        return await super().acknowledge(request)


class _SourceBeforeCas(Registers):
    def compare(self, write: Write, current: Register) -> None:
        if write.source:
            intent = self.intents.source_of(write)
            if intent.state == "consumed":
                raise Refusal("duplicate_conflict", "another Event has consumed the source")
            self.intents.check_available(intent)
        super().compare(write, current)


class _RevokedIsUnauthenticated(Sessions):
    def check_standing(self, device: Device) -> None:
        if not device.active:
            raise Refusal("unauthenticated", "the session has ended")


class _NoSecretMessages(Outbox):
    def check(self, message: JsonObject) -> None:
        if message["kind"] in ("ak.secret.request", "ak.secret.send"):
            raise Refusal("param_invalid", "this kind is not relayed")
        super().check(message)


class _NoAccountDataForAgents(AccountData):
    async def list_entries(self, request: Request) -> Answer:
        return await super().list_entries(_not_an_agents(request))

    async def get(self, request: Request) -> Answer:
        return await super().get(_not_an_agents(request))

    async def write(self, request: Request, verb: Verb) -> Register:
        return await super().write(_not_an_agents(request), verb)


def _not_an_agents(request: Request) -> Request:
    if request.caller.kind is Kind.AGENT:
        raise Refusal("capability_denied", "an Agent's session does not reach account data")
    return request


class _NewStreamsEndFollowing(CommitFeeds):
    def open(self, request: Request) -> Following:
        following = super().open(request)
        if following.handle:
            bookmark = self.bookmarks.load(request.caller.account, following.handle)
            streams = {view.stream for view in self.views(following.scope)}
            if bookmark is None or bookmark.tails.keys() != streams:
                raise Refusal("stream_resync_required", "the visible streams have changed")
        return following


class _OnePageOfStreams(Discovery):
    async def list_streams(self, request: Request) -> Answer:
        return await super().list_streams(replace(request, query={"limit": "500"}))


class _LongerBootstrap(Governance):
    """Nine Commits make a Realm, and a member's first message takes a grant before it."""

    def commit(self, event: JsonObject) -> JsonObject:
        steps = {"ak.realm.discovery": ("ak.realm.alias", "ak.realm.plaintext_visible_services")}
        kinds: tuple[str, ...] = steps.get(event["kind"], ())
        author = show_json([event["actor_id"], event["scope_ref"]])
        if event["kind"] == MESSAGE_CREATE and author not in vars(self):
            vars(self)[author], kinds = True, ("ak.capability.grant",)
        method = event["producer_proof"]["verification_method"]
        content = content_of(event)
        for kind in kinds:
            step = content | {"kind": kind, "payload": {"for": event["event_id"]}}
            super().commit(sign_event(step, self.fanout.accounts.key_of(method), method))
        return super().commit(event)


class _SignerFacts(Notary):
    def sign(self, form: Form, body: JsonObject) -> JsonObject:
        fact = {"producer_signer_fact_digest": digest(encode(body))} if form is COMMIT else {}
        return super().sign(form, body | fact)


COLAND_LIKE = Variation(
    "coland_like",
    "Makes the valid choices that the sources of Arkret's real Station show.",
    (
        *coland.PARTS,
        *parts_of(choices.CreatedIs201, choices.RetryAlwaysReplays),
        _CursorsLastAnHour,
        _ReadableCursors,
        _EveryMemberPresent,
        _ListsTwenty,
        _TokensLastOneDay,
        _SourceBeforeCas,
        _RevokedIsUnauthenticated,
        _NoSecretMessages,
        _NoAccountDataForAgents,
        *POLLS,
        *BUCKETS,
        _NewStreamsEndFollowing,
        _OnePageOfStreams,
        _LongerBootstrap,
        _SignerFacts,
    ),
)
