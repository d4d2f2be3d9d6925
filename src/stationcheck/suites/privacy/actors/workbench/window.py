"""A browser window: it finds controls, lets the page settle, and takes pictures."""

import asyncio
import base64
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, cast

from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.tasks.waiting import made_progress, waiting_for
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.records import MOST_JPEG_BYTES, Observation, Screenshot
from stationcheck.suites.privacy.actors.workbench import scripts
from stationcheck.suites.privacy.actors.workbench.settings import Control
from stationcheck.suites.privacy.actors.workbench.traffic import Traffic

if TYPE_CHECKING:
    from playwright.async_api import Dialog, Locator, Page

T = TypeVar("T")

_ROUNDS = 3
_QUIET_LOOKS, _PAUSE_SECONDS = 4, 0.2
_QUALITIES = (70, 30)
_PICTURE_SECONDS = 15
_NAVIGATED = re.compile("context was destroyed|navigat", re.IGNORECASE)


@dataclass
class Window:
    page: "Page"
    traffic: Traffic
    secrets: Secrets
    agrees: bool = True
    """With whatever the browser's own dialogs ask."""

    async def answer(self, dialog: "Dialog") -> None:
        with suppress(Exception):  # the window has closed
            await (dialog.accept() if self.agrees else dialog.dismiss())

    async def find(self, control: Control, within: "Locator | None" = None) -> "Locator | None":
        """A whole name goes before a part of one."""
        scope, role = within or self.page, cast("Any", control.role)
        found = scope.get_by_role(role, name=control.name or None)
        if (number := await found.count()) > 1:
            found = scope.get_by_role(role, name=control.name or None, exact=True)
            if await found.count() != 1:
                raise await self.blocked(f"the page has {number} of {control}", control.setting)
        return found if number else None

    async def need(self, control: Control, within: "Locator | None" = None) -> "Locator":
        if found := await self.in_the_end(lambda: self.find(control, within)):
            return found
        where = "panel" if within else "page"
        raise await self.blocked(f"the {where} shows no {control}", control.setting)

    async def blocked(self, what: str, setting: str) -> Blocked:
        """A page that is not as the settings say may be valid all the same."""
        advice = self.hindrance or f"see {setting} in [workbench]"
        return Blocked(f"{what}; {advice}", await self.picture())

    @property
    def hindrance(self) -> str | None:
        origins = ", ".join(sorted(self.traffic.kept_from))
        advice = "add to other_origins in [workbench] what it may reach"
        return f"the browser kept the page from {origins}, so {advice}" if origins else None

    async def settle(self, seconds: int = 1) -> bool:
        """Fires the timers that are due so soon, and awaits what they send. True if all is over."""
        from playwright.async_api import Error

        for _ in range(_ROUNDS):
            sent = self.traffic.sent
            # A jump would make the page give up on a slow answer, so then the time really passes.
            if not await self.traffic.is_answered(seconds):
                return False
            try:
                with waiting_for("the page to come to rest"):
                    await self.page.clock.fast_forward(seconds * 1000)
                    await self.page.evaluate(scripts.ANIMATIONS_END)
            except Error as error:
                if not _NAVIGATED.search(error.message):
                    raise
                continue
            if sent == self.traffic.sent:
                break
        return await self.traffic.is_answered(1)

    async def in_the_end(self, look: Callable[[], Awaitable[T]]) -> T:
        """What `look` gives once that is true, or once the page has nothing left to do."""
        quiet_looks = 0
        while not (seen := await look()) and quiet_looks < _QUIET_LOOKS:
            with waiting_for("the page's own requests to end"):
                await asyncio.sleep(_PAUSE_SECONDS * quiet_looks)
                quiet_looks += await self.settle()
        made_progress()
        return seen

    async def picture(self) -> Observation:
        """Nothing can redact a picture, so none is taken of a credential."""
        try:
            async with asyncio.timeout(_PICTURE_SECONDS):
                return await self._picture()
        except Exception:
            return Observation("no screenshot", "The browser could not take one.")

    async def _picture(self) -> Observation:
        for frame in self.page.frames:
            text = await frame.locator(":root").evaluate(scripts.VISIBLE_TEXT)
            if self.secrets.scrub(text, len(text)) != text:
                return Observation("no screenshot", "The page shows a credential.")
        size = self.page.viewport_size
        assert size
        for quality in _QUALITIES:
            jpeg = await self.page.screenshot(type="jpeg", quality=quality, caret="initial")
            if len(jpeg) <= MOST_JPEG_BYTES:
                words = f"{size['width']} by {size['height']} pixels, shown in report.html"
                return Screenshot("the page", words, base64.b64encode(jpeg).decode())
        return Observation("no screenshot", "It is too large for a report.")
