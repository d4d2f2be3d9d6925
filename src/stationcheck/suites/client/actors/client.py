"""The client under test: one device with one data folder, through as many processes as it takes."""

import asyncio
import math
import os
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Op
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.processes.driver import Killed
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.records import TARGET
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import BASE
from stationcheck.suites.client.actors.conversation import Conversation, Outcome
from stationcheck.suites.client.actors.evidence import Cited, evidence_of
from stationcheck.suites.client.actors.model.world import World
from stationcheck.suites.client.actors.scripted_station.calls import (
    Answer,
    Call,
    Refusal,
    give_cause_to_back_off,
)
from stationcheck.suites.client.actors.scripted_station.feed import Frame, Subscription
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.scripted_station.station import (
    HANDLER_PATH,
    Fits,
    ScriptedStation,
)
from stationcheck.suites.client.actors.view import View

_MOST_SYNCS = 8
_BACK_OFF_SECONDS = 0.1
_WATCH_SECONDS = 0.0005
_LAST_WORDS_SECONDS = 0.02  # for handlers that run in parallel to say that they have begun


class Client:
    def __init__(
        self,
        station: ScriptedStation,
        folder: Path,
        launch: Callable[[], Awaitable[Conversation]],
        timeout: float,
    ) -> None:
        self._station, self._folder, self._launch, self.timeout = station, folder, launch, timeout
        self.has_refused = False
        """It has said that something went wrong, and may have failed closed since."""
        self.world = World(station)
        self._state = Outcome({})
        self._may_back_off = False

    async def start(self) -> None:
        self._conversation = await self._launch()
        await self.given("configure", **self._configuration())

    async def ask(self, name: str, **arguments: Any) -> Outcome:
        """Then reads the client's state, and holds it and the requests to the model."""
        calls, before = self._station.server.calls, len(self._station.server.calls)
        self.world.asking(name, arguments)
        about = f" {arguments['key']}" if "key" in arguments else ""
        narrate(
            "the runner",
            "starts the client" if name == "configure" else f"asks it to {name}{about}",
        )
        self._station.server.expects_requests = True
        outcome = await self._conversation.call(name, **arguments)
        await self._end_requests()
        if outcome.refused is not None:
            self.has_refused = True
            narrate(TARGET, f"refuses to {name}: {' '.join(outcome.refused.split())}")
        if calls[before:]:
            self._may_back_off = give_cause_to_back_off(calls[before:])
        self._state = await self._conversation.call("state")
        if self._state.refused is None:
            self.world.replied(name, arguments, self._state.result, ok=outcome.refused is None)
        return outcome

    async def _end_requests(self) -> None:
        """The reply marks the end of the client's requests: one that comes later is an error."""
        server = self._station.server
        async with deadline(math.inf):
            await server.catch_up()
        server.expects_requests = False
        server.ensure_sound()

    async def given(self, name: str, **arguments: Any) -> JsonObject:
        """Set-up: it may block the case, and never blames."""
        return self._unrefused(name, await self.ask(name, **arguments))

    async def sync(self) -> Outcome:
        """Until the Station has had the chance to send all that it has. Gives the first refusal."""
        feed, outcomes = self._station.feed, []
        for _ in range(_MOST_SYNCS):
            before = len(feed.subscriptions)
            outcomes.append(await self._round())
            if feed.drained or len(feed.subscriptions) == before:
                break
        return next((each for each in outcomes if each.refused is not None), outcomes[0])

    async def _round(self) -> Outcome:
        """We call until a back-off is over. After a lie, the client may have stopped for good."""
        calls, give_up = self._station.server.calls, time.monotonic() + self.timeout
        before = len(calls)
        outcome = await self.ask("sync")
        while len(calls) == before and self._may_back_off:
            if time.monotonic() > give_up:
                what = f"the client did not come back within {self.timeout:g} s of a disruption"
                raise Inconclusive(what, *self._last_call())
            async with deadline(math.inf):
                await asyncio.sleep(_BACK_OFF_SECONDS)
            outcome = await self.ask("sync")
        if len(calls) == before and not self.has_refused:
            raise Blocked("the client met sync with no request, and has refused nothing")
        return outcome

    async def receive(self, frame: Frame) -> Outcome:
        """Syncs, for a frame that the client may well refuse."""
        outcome = await self.sync()
        if frame.call is None:
            self._unrefused("sync", outcome)
            raise Blocked("set-up: the client did not subscribe for the frame", *self._last_call())
        return outcome

    async def after(self, frame: Frame, *earlier: Cited) -> View:
        await self.receive(frame)
        return await self.state(*earlier, frame)

    async def state(self, *cited: Cited) -> View:
        """As it was after the last call."""
        self._station.server.ensure_sound()
        state = self._unrefused("state", self._state)
        self._conversation.check_state(state)
        return View(state, cited, self._station.server.calls)

    async def next_subscription(self) -> Subscription | None:
        """Shows the cursor that the client holds. None if it has stopped syncing."""
        subscriptions = self._station.feed.subscriptions
        before = len(subscriptions)
        await self.sync()
        return subscriptions[before] if len(subscriptions) > before else None

    async def restart(self) -> None:
        """Kills it, and starts it again on the same folder."""
        await self._conversation.driver.kill()
        narrate("the runner", "kills the client")
        self.world.killed()
        await self.start()

    async def crash(self, during: Awaitable[object], at: Fits, *, served: bool) -> Call | None:
        """Kills it as it makes such a request, or else afterwards, and starts it again."""

        async def kill(call: Call, serve: Serve) -> Answer:
            await asyncio.sleep(_LAST_WORDS_SECONDS)
            await self._conversation.driver.kill()
            if served:
                return serve(call)
            raise Refusal("temporarily_unavailable")

        cue = self._station.on(at, kill)
        with suppress(Killed):
            await during
        cue.times = 0
        await self.restart()
        return cue.calls[0] if cue.calls else None

    async def crash_while_saving(self, during: Awaitable[object], delay: float) -> None:
        """Kills it so many seconds after it first touches its folder, and starts it again.

        Only what it touches once it has been sent a round counts: a lock or a log may come first.
        """
        driver, before = self._conversation.driver, self._files()
        sent, over = threading.Event(), threading.Event()

        async def send(call: Call, serve: Serve) -> Answer:
            answer, before[:] = serve(call), self._files()
            sent.set()
            return answer

        def watch() -> None:  # in a thread, as the loop is too busy to be quick
            while not ((sent.is_set() and self._files() != before) or over.wait(_WATCH_SECONDS)):
                pass
            over.wait(delay)
            driver.tree.freeze()

        async def work() -> None:
            try:
                with suppress(Killed):
                    await during
            finally:
                over.set()

        cue = self._station.on(Op.SUBSCRIBE, send)
        working = asyncio.ensure_future(work())
        try:
            await asyncio.to_thread(watch)
        finally:
            over.set()
            await driver.kill()
            await working
        cue.times = 0
        narrate("the runner", "kills the client as it saves")
        self.world.killed(is_blind=True)
        await self.start()

    def _files(self) -> list[tuple[str, int, int]]:
        found = []
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with suppress(OSError):
                    status = Path(folder, name).stat()
                    found.append((name, status.st_size, status.st_mtime_ns))
        return sorted(found)

    def _unrefused(self, name: str, outcome: Outcome) -> JsonObject:
        if outcome.refused is not None:
            raise Blocked(
                f"set-up: the client refused {name}: {outcome.refused}", *self._last_call()
            )
        return outcome.result

    def _last_call(self) -> tuple[Any, ...]:
        return evidence_of(*self._station.server.calls[-1:])

    def _configuration(self) -> JsonObject:
        station, cast = self._station, self._station.cast
        proof_key = b64u(cast.proof_key.seed)
        # A driver that knows only `base` may refuse a member that it does not know.
        added: JsonObject = {} if cast.edition == BASE else {"edition": cast.edition.id}
        if station.has_real_groups:
            added["mls"] = {"device_authorize_event_id": cast.phone.authorization["event_id"]}
        usual = {
            "folder": str(self._folder),
            "station_url": station.server.url,
            "handler_url": station.server.url + HANDLER_PATH,
            "account_id": cast.phone.account_id,
            "device_id": cast.phone.id,
            "verification_method": cast.phone.signer.method,
            "control_realm_id": cast.phone.control_realm_id,
            "signing_key": b64u(cast.phone.signer.key.seed),
            "hpke_private_key": b64u(cast.hpke_private_key),
            "session": {"scheme": "DPoP", "grant": cast.grant, "proof_key": proof_key},
            "account_secret": b64u(cast.account_secret),
            "namespace_keys": list(map(b64u, cast.namespace_keys)),
            "public_keys": {signer.method: b64u(signer.key.public) for signer in cast.signers},
            "realm_ids": [realm.id for realm in station.reads.realms],
        }
        return added | usual | station.configured
