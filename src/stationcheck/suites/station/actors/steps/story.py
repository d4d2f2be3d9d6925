"""Does on a live Station what steps say. The model judges every answer."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.registry import History, KeyRow, Op, Verb
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors import awkward
from stationcheck.suites.station.actors.audit import Audit
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import NEVER_COLLECTS, past_retention
from stationcheck.suites.station.actors.devices import Device, Write
from stationcheck.suites.station.actors.drafts import Proposal, consuming, given_proposed
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import Mailbox, Postbag, acknowledge, mailbox
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.polling import GAP, Refused
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import given_snapshot
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.replays import replay
from stationcheck.suites.station.actors.steps.plan import HOOK_CLAUSES
from stationcheck.suites.station.actors.steps.step import MAIN_KEY, Step, account_of
from stationcheck.suites.station.model.account_data.writes import SOURCE
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State


class Story:
    def __init__(self, case: StationCase, row: KeyRow, devices: dict[str, Device]) -> None:
        self._case, self._world, self._devices = case, case.wire.world, devices
        self._keys = {MAIN_KEY: case.fresh_key(row)}
        """Every account has the same."""
        self._writes: dict[str | None, tuple[Device, Write]] = {}
        self._answers: list[tuple[Verb, Reply]] = []
        self._agents: dict[tuple[str, str], Device] = {}
        self._proposed = Counter[str]()
        self._proposals: dict[str, tuple[Proposal, float]] = {}
        self._postbag = Postbag()
        self._listings: dict[str | None, tuple[Device, Mailbox]] = {}
        self._feeds: dict[str, Feed] = {}
        self._streams: dict[str | None, Stream] = {}
        self._commit_feeds: dict[tuple[str, str | None], CommitFeed] = {}

    async def take(self, step: Step) -> None:
        await self._take(step, self._devices[step.device])
        self._case.stop_at_breach()

    async def show_that_writes_work(self) -> None:
        """Otherwise a Station that knows no keys and takes no writes would pass some cases."""
        refused = {verb for verb, r in self._answers if not r.ok and r.code != "cas_conflict"}
        for device in self._active()[:1]:
            if Verb.DELETE in refused:
                await self._case.given_working(device, Verb.DELETE)
            elif not any(reply.ok for _, reply in self._answers):
                await self._case.given_working(device)

    async def _take(self, step: Step, device: Device) -> None:
        match step.do:
            case "arrange":
                await self._arrange(device, step)
            case "put" | "delete":
                key = self._key(step)
                expecting = (
                    self._state(device, key).revision if step.expecting is None else step.expecting
                )
                # The schema demands a source of a draft's first write, and this one has none.
                changes = {SOURCE: ...} if step.key in self._proposals and not expecting else None
                write = device.prepare(Verb(step.do), key, expecting, changes=changes)
                self._writes[step.name] = (device, write)
                await self._write(*self._writes[step.name])
            case "retry":
                await self._write(*self._writes[step.of])
            case "get":
                await self._get(device, self._key(step))
            case "list":
                await self._list(device)
            case "propose":
                await self._propose(device, step)
            case "consume":
                proposal, proposed_at = self._proposals[str(step.of)]
                is_fresh = not self._world.setting.aged_ms(proposed_at)
                await self._write(device, consuming(device, proposal), flawless=is_fresh)
            case "send":
                content = (
                    device.random.choice(list(awkward.CONTENTS.values())) if step.odd else None
                )
                await self._postbag.send(device, self._devices[str(step.to)], content)
            case "inbox":
                self._listings[step.name] = (device, await mailbox(device))
            case "ack":
                await self._acknowledge(*self._listings[step.of])
            case "baseline" | "resume":
                await self._sync(step.device, resumes=step.do == "resume")
            case "revoke":
                await self._case.revoke(device)
            case "replay":
                await replay(self._case)
            case "audit":
                await Audit(self._case, await self._case.readable(*BOTH)).run()
            case "collect" | "restart" | "kill" | "advance":
                await self._upheave(step.do)
            case _:
                await self._act_in_realm(device, step)

    def _key(self, step: Step) -> str:
        return self._keys.get(step.key) or self._keys.setdefault(
            step.key, self._case.ordinary_key()
        )

    def _state(self, device: Device, key: str) -> State:
        register = self._world.registers.register(device.caller.account, key)
        return register.state_at(device.wire.now()) if register else State(key)

    def _active(self, account: str | None = None) -> list[Device]:
        now = self._case.wire.now()
        named = (d for name, d in self._devices.items() if account in (None, account_of(name)))
        return [device for device in named if not device.caller.is_revoked(now)]

    async def _arrange(self, device: Device, step: Step) -> None:
        state = State(self._key(step))
        while state.revision < step.revision:
            deleting = step.deleted and state.revision + 1 == step.revision
            write = device.prepare(Verb.DELETE if deleting else Verb.PUT, state.key, state.revision)
            self._answers.append((write.verb, reply := await device.send(write)))
            given(reply.accepted())
            state = write.outcome
        await device.given_shown(state)

    async def _write(self, device: Device, write: Write, *, flawless: bool = True) -> None:
        is_due = write.expecting == self._state(device, write.key).revision
        reply = await device.send(replace(write.request, flawless=flawless))
        if is_due and reply.response.maybe_repeated and not reply.ok:
            reason = "a write that got 503 may have taken effect, so its key's state is not known"
            raise Inconclusive(reason, reply.exchange)
        reply.ensure_served()
        self._answers.append((write.verb, reply))
        if self._is_followed(device, write.key):
            await self._get(device, write.key)

    async def _get(self, device: Device, key: str) -> None:
        (await device.send(Request(Op.GET, key, flawless=True))).ensure_served()
        if not self._is_followed(device, key):  # the list tells a faulty get from a faulty write
            await self._list(device)

    async def _list(self, device: Device) -> None:
        (await device.send(Request(Op.LIST, flawless=True))).ensure_served()
        await device.get_mislisted()

    def _is_followed(self, device: Device, key: str) -> bool:
        register = self._world.registers.register(device.caller.account, key)
        return register is None or register.is_followed

    async def _propose(self, device: Device, step: Step) -> None:
        if not any(row.source_gated for row in self._case.registry.rows):
            raise Blocked("the key registry has no row for drafts")
        owner = (step.account, step.agent)
        if owner not in self._agents:
            self._agents[owner] = await self._case.agent(device.account, step.agent)
        agent, now = self._agents[owner], device.wire.now()
        if (
            self._world.setting.aged_ms(0)
            and not (await agent.send(Request(Op.LIST_DELIVERIES))).ok
        ):
            self._agents[owner] = agent = await self._case.rekeyed(agent)  # its session has lapsed
        # Each Agent counts its own drafts, so their ids collide.
        self._proposed[agent.caller.account] += 1
        draft_id = f"draft-{self._proposed[agent.caller.account]}"
        proposal = await given_proposed(agent, self._active(step.account), draft_id=draft_id)
        self._proposals[str(step.name)], self._keys[str(step.name)] = (proposal, now), proposal.key

    async def _acknowledge(self, device: Device, listed: Mailbox) -> None:
        if listed.deliveries:  # or else it came with no token
            (await acknowledge(device, listed.token)).ensure_served()
            await mailbox(device)

    async def _sync(self, name: str, *, resumes: bool) -> None:
        device, old = self._devices[name], self._feeds.get(name) if resumes else None
        try:
            if old:
                await old.catches_up()
                return
        except Refused as refusal:
            # A Station may always ask for a resync, and must where the reader's scope has changed.
            has_cause = self._streams or self._world.setting.upheavals
            if refusal.cause not in GAP and not (has_cause and refusal.reply.is_refusal):
                raise
        known = self._world.society.realms.values()
        joined = [realm.id for realm in known if realm.admits(device.caller, device.wire.now())]
        chosen = {"realm_ids": joined, "window_limit": 2} if joined else None
        self._feeds[name] = await (await Feed(device, chosen=chosen).baseline()).catches_up()

    async def _act_in_realm(self, device: Device, step: Step) -> None:
        if step.do == "realm":
            history = History.SINCE_JOIN if step.since_join else History.ALL
            self._streams[step.name] = await self._case.realm(device, history=history)
            return
        stream = self._streams[step.of]
        if step.do in ("join", "leave"):
            await (stream.join if step.do == "join" else stream.leave)(device)
        elif step.do == "post":
            await (awkward.post(stream, device) if step.odd else stream.post(by=device))
        elif not isinstance(stream, Realm):
            raise TypeError(f"{step.do} takes a Realm")
        elif step.do == "circle":
            self._streams[step.name] = await stream.circle(str(step.name), device)
        elif step.do == "snapshot":
            await given_snapshot(device, stream)
        else:
            with suppress(Refused):  # a change of the reader's streams calls for a new cursor
                if following := self._commit_feeds.get((step.device, step.of)):
                    await following.catches_up()
                    return
            self._commit_feeds[step.device, step.of] = await CommitFeed(device, stream).start()

    async def _upheave(self, upheaval: str) -> None:
        case, holders = self._case, {each.caller.account: each for each in self._active()}
        if upheaval == "advance":
            await case.advance_clock(min(2 * HOUR_MS, case.connection.limit("cursor_ttl_ms") // 2))
        elif upheaval != "collect":
            await case.restart(upheaval)
        for device in holders.values():
            if upheaval == "collect":
                await self._collect(device)
            for register in list(self._world.registers.of(device.caller.account)):
                if register.key in self._keys.values():
                    await self._get(device, register.key)

    async def _collect(self, device: Device) -> None:
        # A spare tombstone shows whether this Station collects anything at all.
        spare = await device.given_tombstone(self._case.ordinary_key())
        collection = await self._case.collect(device.account, after_ms=past_retention(self._case))
        if spare.key not in collection.keys:
            for clause in HOOK_CLAUSES["gc"]:
                self._case.recorder.not_applicable(clause, NEVER_COLLECTS)
