"""Signs a family's owner in, in a new window, and opens the panel."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from yarl import URL

from stationcheck.engine.adapters.calls import CheckedAdapter
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.jsondata import JsonObject, parse_json, show_json
from stationcheck.suites.privacy.actors.orders import Subject
from stationcheck.suites.privacy.actors.people import Family
from stationcheck.suites.privacy.actors.replies import pairs_in
from stationcheck.suites.privacy.actors.workbench import scripts
from stationcheck.suites.privacy.actors.workbench.browser import SharedBrowser, lack_of_extra
from stationcheck.suites.privacy.actors.workbench.panel import Panel, Place
from stationcheck.suites.privacy.actors.workbench.settings import PageSettings
from stationcheck.suites.privacy.actors.workbench.submissions import Submissions
from stationcheck.suites.privacy.actors.workbench.traffic import Traffic
from stationcheck.suites.privacy.actors.workbench.window import Window
from stationcheck.suites.privacy.adapter import Adapter

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Route

NEEDS = ("browser", "sign_in", "workbench")

_STORES = {"local_storage": "localStorage", "session_storage": "sessionStorage"}
_SHORTEST_IN_A_STORE, _SHORTEST_IN_A_PATH = 8, 16


@dataclass(frozen=True)
class Workbench:
    access: Access
    adapter: CheckedAdapter
    browser: SharedBrowser
    settings: PageSettings

    def lacks(self, feature: str) -> str | None:
        if feature == "browser":
            return lack_of_extra()
        return self.settings.lack if feature == "workbench" else None

    @property
    def _origin(self) -> URL:
        return self.settings.origin or URL(self.access.url).origin()

    @asynccontextmanager
    async def opened(
        self, family: Family, current: Subject, *others: Subject
    ) -> AsyncIterator[tuple[Panel, Submissions]]:
        settings, secrets = self.settings, self.access.secrets
        subjects, sessions = (current, *others), dict[str, JsonObject]()
        origins = {URL(self.access.url).origin(), self._origin, *settings.other_origins}

        async def locate(subject: Subject) -> Place:
            if subject.id not in sessions:
                sessions[subject.id] = await self._sign_in(family, subject, subjects)
            told = sessions[subject.id]
            return Place(subject, f"{self._origin}{told['path']}", told.get("shown_id", subject.id))

        for subject in subjects:
            if (listing := await family.owner.given_listing(subject)).listed:
                raise Blocked("set-up: a new subject's list has requests", listing.exchange)
        async with self.browser.window(origins, settings.widths[0]) as context:
            from playwright.async_api import Error

            # A later sign-in may end an earlier one's session, so the one that is used comes last.
            place = [await locate(each) for each in reversed(subjects)][-1]
            traffic = Traffic(origins, settings.expected_errors, secrets)
            window = None
            try:
                await self._prepare(context, sessions[current.id])
                window = Window(page := await context.new_page(), traffic, secrets)
                traffic.listen_to(context, page)
                page.on("dialog", window.answer)
                await (panel := Panel(window, settings, place, locate)).visit()
                yield panel, Submissions(panel, family.owner, subjects)
            except Error as error:
                if window and window.hindrance:
                    raise Blocked(f"the page cannot be judged: {window.hindrance}") from None
                # The rest of it is a log of calls, and a URL's query may sign in.
                cause = re.sub(r"[?#]\S+", "", error.message.partition("\n")[0])
                raise Inconclusive(f"the browser failed: {cause}") from None

    async def _sign_in(
        self, family: Family, subject: Subject, subjects: tuple[Subject, ...]
    ) -> JsonObject:
        told = await self.adapter.call(
            Adapter.sign_in, family_id=family.id, subject_id=subject.id, token=family.owner.token
        )
        public = {family.id, family.tenant_id, told.get("shown_id")}
        public |= {text for each in subjects for text in (each.id, each.name)}
        for secret in set(_credentials_in(told)) - public:
            self.access.secrets.add(secret)
        return told

    async def _prepare(self, context: "BrowserContext", session: JsonObject) -> None:
        origin = str(self._origin)
        if cookies := session.get("cookies"):
            await context.add_cookies(
                [{"name": name, "value": value, "url": origin} for name, value in cookies.items()]
            )
        stores = {store: session.get(name, {}) for name, store in _STORES.items()}
        arguments = f"{show_json(origin)}, {show_json(stores)}"
        await context.add_init_script(f"({scripts.SIGN_IN})({arguments})")
        await context.clock.install()
        if headers := self.access.http.transport.headers:
            own = re.compile(f"^{re.escape(str(URL(self.access.url).origin()))}/")
            await context.route(own, partial(_with_headers, dict(headers)))


async def _with_headers(headers: dict[str, str], route: "Route") -> None:
    with suppress(Exception):  # the window has closed
        await route.continue_(headers=route.request.headers | headers)


def _credentials_in(session: JsonObject) -> Iterator[str]:
    """In doubt a value is one. A short one, such as a language, would garble the report."""
    yield from re.findall(rf"[^/?&=#]{{{_SHORTEST_IN_A_PATH},}}", session["path"])
    for store in ("cookies", *_STORES):
        for value in session.get(store, {}).values():
            try:
                parts = [each for _, each in pairs_in(parse_json(value.encode()))]
            except ValueError:
                parts = [value]
            for part in map(str, parts):
                if len(part) >= _SHORTEST_IN_A_STORE and not part.startswith(("http:", "https:")):
                    yield part
