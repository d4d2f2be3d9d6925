"""The client under test: one device with one data folder, through as many processes as it takes."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stationcheck.arkret.clientsuite.actors.conversation import Conversation, Outcome
from stationcheck.arkret.clientsuite.actors.view import Cited, View, evidence_of
from stationcheck.arkret.clientsuite.scripted.calls import Answer, Call, Refusal
from stationcheck.arkret.clientsuite.scripted.feed import Frame, Subscription
from stationcheck.arkret.clientsuite.scripted.server import Serve
from stationcheck.arkret.clientsuite.scripted.station import HANDLER_PATH, Fits, ScriptedStation
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.engine.driver import Killed
from stationcheck.engine.endings import Blocked
from stationcheck.jsondata import JsonObject

_MOST_SYNCS = 6
_WATCH_SECONDS = 0.0005


class Client:
    def __init__(
        self, station: ScriptedStation, folder: Path, launch: Callable[[], Awaitable[Conversation]]
    ) -> None:
        self._station, self._folder, self._launch = station, folder, launch

    async def start(self) -> None:
        self._conversation = await self._launch()
        await self.given("configure", **self._configuration())

    async def ask(self, name: str, **arguments: Any) -> Outcome:
        outcome = await self._conversation.call(name, **arguments)
        self._station.server.ensure_sound()
        return outcome

    async def given(self, name: str, **arguments: Any) -> JsonObject:
        """Set-up: it may block the case, and never blames."""
        return self._unrefused(name, await self.ask(name, **arguments))

    async def sync(self) -> Outcome:
        """Until the Station has had the chance to send all that it has. Gives the first refusal."""
        feed, outcomes = self._station.feed, []
        for _ in range(_MOST_SYNCS):
            before = len(feed.subscriptions)
            outcomes.append(await self.ask("sync"))
            if feed.drained or len(feed.subscriptions) == before:
                break
        return next((each for each in outcomes if each.refused is not None), outcomes[0])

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
        state = await self.given("state")
        self._conversation.check_state(state)
        return View(state, cited)

    async def next_subscription(self) -> Subscription | None:
        """Shows the cursor that the client holds. None if it has stopped syncing."""
        subscriptions = self._station.feed.subscriptions
        before = len(subscriptions)
        await self.sync()
        return subscriptions[before] if len(subscriptions) > before else None

    async def restart(self) -> None:
        """Kills it, and starts it again on the same folder."""
        await self._conversation.driver.kill()
        await self.start()

    async def crash(self, during: Awaitable[object], at: Fits, *, served: bool) -> Call | None:
        """Kills it as it makes such a request, or else afterwards, and starts it again."""

        async def kill(call: Call, serve: Serve) -> Answer:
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
        """Kills it so many seconds after it first touches its folder, and starts it again."""
        driver, before, over = self._conversation.driver, self._files(), threading.Event()

        def watch() -> None:  # in a thread, as the loop is too busy to be quick
            while self._files() == before and not over.wait(_WATCH_SECONDS):
                pass
            over.wait(delay)
            driver.tree.freeze()

        async def work() -> None:
            try:
                with suppress(Killed):
                    await during
            finally:
                over.set()

        working = asyncio.ensure_future(work())
        try:
            await asyncio.to_thread(watch)
        finally:
            over.set()
            await driver.kill()
            await working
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
        return {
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
