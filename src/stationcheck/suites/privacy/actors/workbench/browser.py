"""One Chromium for all the cases, which reaches only the origins that a case lets it."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from yarl import URL

from stationcheck.engine.tasks.waiting import deadline, waiting_for
from stationcheck.engine.verdicts.endings import Lacking

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext

HEIGHT = 900

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_START_SECONDS, _CLOSE_SECONDS = 120, 10
_NOT_EVEN_LOOPBACK = "<-loopback>"
_FLAGS = ["--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--disable-gpu"]


def lack_of_extra() -> str | None:
    if find_spec("playwright"):
        return None
    return "Playwright is not installed (in the checkout: pip install '.[workbench]')"


def address_of(url: URL) -> str:
    """Without the scheme, so that an origin's WebSockets go with it."""
    return f"{url.host_subcomponent}:{url.port}"


class SharedBrowser:
    """It starts when a case first asks for a window, and ends when nobody holds it any more."""

    def __init__(self) -> None:
        self._holders = 0
        self._starting: asyncio.Task[tuple[Browser, str] | str] | None = None
        self._started = AsyncExitStack()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1
            if not self._holders and (starting := self._starting):
                self._starting = None
                await asyncio.wait([starting])  # half a start would leave its processes behind
                await self._started.aclose()

    @asynccontextmanager
    async def window(self, origins: Iterable[URL], width: int) -> AsyncIterator["BrowserContext"]:
        """With no cookies or storage of another's.

        All other hosts are behind a proxy that hangs up. Playwright's own routing would not do: it
        lets redirects and WebSockets through.
        """
        async with self.held():
            self._starting = self._starting or asyncio.create_task(self._start())
            async with deadline(_START_SECONDS):
                with waiting_for("the browser to start"):
                    started = await asyncio.shield(self._starting)
            if isinstance(started, str):
                raise Lacking(started, "browser")
            browser, dead_end = started
            reachable = map(address_of, origins)
            context = await browser.new_context(
                proxy={"server": dead_end, "bypass": ",".join((_NOT_EVEN_LOOPBACK, *reachable))},
                viewport={"width": width, "height": HEIGHT},
                service_workers="block",  # their requests would not show as the page's
                accept_downloads=False,
                reduced_motion="reduce",
            )
            context.set_default_timeout(0)  # the case has a deadline
            try:
                yield context
            finally:
                with suppress(Exception):
                    await asyncio.wait_for(context.close(), _CLOSE_SECONDS)

    async def _start(self) -> "tuple[Browser, str] | str":
        """The browser and its proxy's URL, or why there is none."""
        try:
            from playwright.async_api import async_playwright

            proxy = await asyncio.start_server(lambda _, out: out.close(), "127.0.0.1", 0)
            self._started.callback(proxy.close)
            dead_end = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            playwright = await self._started.enter_async_context(async_playwright())
            browser = await playwright.chromium.launch(
                executable_path=next(filter(None, map(shutil.which, _PROGRAMS)), None),
                args=_FLAGS,
                proxy={"server": dead_end},
                handle_sigint=False,
                timeout=_START_SECONDS * 1000,
            )
        except Exception as error:
            cause = str(error).partition("\n")[0]
            how = "put chromium on the PATH, or run `playwright install chromium`"
            return f"no Chromium can be started ({how}): {cause}"
        self._started.push_async_callback(_close, browser)
        return browser, dead_end


async def _close(browser: "Browser") -> None:
    with suppress(Exception):  # Playwright kills what is left as it stops
        await asyncio.wait_for(browser.close(), _CLOSE_SECONDS)
