"""The full-inventory panel: what the owner does in it, and what it shows."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.tasks.waiting import made_progress, waiting_for
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.orders import Subject
from stationcheck.suites.privacy.actors.workbench import scripts
from stationcheck.suites.privacy.actors.workbench.browser import HEIGHT
from stationcheck.suites.privacy.actors.workbench.settings import (
    TICKED_ROLES,
    Control,
    PageSettings,
)
from stationcheck.suites.privacy.actors.workbench.window import Window
from stationcheck.suites.privacy.terms import CATEGORIES

if TYPE_CHECKING:
    from playwright.async_api import Locator

_OWNER = "the owner"
_ROUNDING_PIXELS = 1


@dataclass(frozen=True)
class Place:
    """A subject's own page."""

    subject: Subject
    url: str
    shown_id: str

    def is_in(self, text: str) -> bool:
        return bool(re.search(rf"(?<!\d){re.escape(self.shown_id)}(?!\d)", text, re.IGNORECASE))


def absent_words(words: dict[str, str], text: str) -> list[str]:
    """The settings whose words the text lacks. One's do not count inside another's."""

    def bare(spaced: str) -> str:
        return "".join(spaced.casefold().split())

    rest, absent = bare(text), set()
    for name in sorted(words, key=lambda each: -len(bare(words[each]))):
        if bare(words[name]) not in rest:
            absent.add(name)
        rest = rest.replace(bare(words[name]), "\n", 1)
    return [name for name in words if name in absent]


@dataclass
class Panel:
    window: Window
    settings: PageSettings
    place: Place
    locate: Callable[[Subject], Awaitable[Place]]

    @property
    def can_withdraw(self) -> bool:
        return self._control("confirm").role in TICKED_ROLES

    async def visit(self) -> None:
        narrate(_OWNER, f"goes to the workbench of {self.place.subject.id}")
        with waiting_for("the page to load"):
            response = await self.window.page.goto(self.place.url)
        if response and response.status >= 400:
            what = f"the path that the adapter's sign_in gave answers {response.status}"
            raise await self.window.blocked(what, "origin")
        await self.open()

    async def open(self) -> "Locator":
        """Unless it is open."""
        await self.window.settle()
        if not await self.window.find(self._control("panel")) and self.settings.controls["open"]:
            await self._use("open")
            await self.window.settle()
        return await self._panel()

    async def confirm(self) -> None:
        await self._use("confirm", await self._panel())
        if self.can_withdraw and not await self.window.in_the_end(self._is_ticked):
            raise await self.window.blocked("the confirmation cannot be ticked", "confirm")

    async def withdraw(self) -> None:
        await self._use("confirm", await self._panel())
        if not await self.is_unconfirmed("after a second click"):
            raise await self.window.blocked("the confirmation cannot be unticked", "confirm")

    async def submit(self) -> None:
        await self._use("submit", await self._panel())

    async def try_to_submit(self) -> None:
        """As a user can. The button may be absent or disabled, or may refuse."""
        button = await self.window.find(self._control("submit"), await self._panel())
        way = await button.evaluate(scripts.WAY_TO_PRESS) if button else "none"
        if not button or way == "none":
            narrate(_OWNER, f"cannot press {self._control('submit')}")
            return
        narrate(_OWNER, f"presses {self._control('submit')} by {way}, with nothing confirmed")
        self.window.agrees = False  # to agree would be to confirm
        with waiting_for(f"{self._control('submit')} to take a click"):
            if way == "keyboard":
                await button.press("Enter")
            else:
                await button.hover()
                await button.click(force=True)  # or Playwright would spare an aria-disabled one
        await self.window.settle()
        self.window.agrees = True

    async def recover(self) -> None:
        """From a refusal."""
        if any([await self.window.find(each) for each in self.settings.controls["dismiss"]]):
            await self._use("dismiss")
        await self.open()

    async def cancel(self) -> None:
        await self._use("cancel", await self._panel())

    async def switch_to(self, subject: Subject) -> None:
        self.place = await self.locate(subject)
        if self.settings.controls["switch"]:
            await self._use("switch")
        else:
            await self.visit()

    async def names_its_subject(self) -> Expectation:
        async def look() -> Expectation:
            text = await self._text()
            expected = f"the panel to show the current subject's id, {self.place.shown_id}"
            return _saw(self.place.is_in(text), expected, "a panel without it", text)

        return await self._judged_by(look)

    async def has_its_words(self) -> Expectation:
        words = dict(self.settings.words)

        async def lacks_none() -> bool:
            return not absent_words(words, await self._text())

        await self.window.in_the_end(lacks_none)
        absent = absent_words(words, text := await self._text())
        if len(absent) == len(words):
            raise await self.window.blocked("the panel has none of your words", "panel")
        expected = "the panel to name the eight categories, and to say that only counts come back"
        actual = "no words for " + ", ".join(f'{name} ("{words[name]}")' for name in absent)
        return await self.pictured(_saw(not absent, expected, actual, text))

    async def is_fixed(self) -> Expectation:
        """Neither can the id be typed over, nor a category unticked."""
        panel, expected = await self._panel(), "a subject and categories that cannot be changed"
        values = await panel.get_by_role("textbox").evaluate_all(scripts.EDITABLE_VALUES)
        if typed := [each for each in values if each.strip() == self.place.shown_id]:
            actual = "the subject's id in a field that can be edited"
            return await self.pictured(_saw(False, expected, actual, typed[0], "an open field"))
        confirmation = await self.window.need(self._control("confirm"), panel)
        for category in CATEGORIES:
            label = self.settings.words[category]
            for role in TICKED_ROLES:
                boxes = panel.get_by_role(cast("Any", role), name=label, disabled=False)
                if await boxes.count() != 1 or await boxes.and_(confirmation).count():
                    continue
                if await boxes.is_checked() and await self._can_untick(boxes, label):
                    actual = f"the category {category}, which a click takes out"
                    return await self.pictured(_saw(False, expected, actual, label, "unticked"))
        return Expectation(True, expected, "")

    async def is_unconfirmed(self, when: str) -> Expectation:
        """As far as that shows. A button has no state to read."""

        async def look() -> Expectation:
            is_ticked = self.can_withdraw and await self._is_ticked()
            state = f"{self._control('confirm')} is ticked"
            expected = f"no confirmation {when}"
            return _saw(not is_ticked, expected, "a ticked one", state, "the confirmation")

        return await self._judged_by(look)

    async def offers_another(self) -> bool:
        """After a submission. A page may show a receipt instead, or its old draft, locked."""
        await self.window.settle()
        if not await self.window.find(self._control("panel")):
            opener = self.settings.controls["open"]
            found = await self.window.find(self._control("open")) if opener else None
            if not found or not await found.is_enabled():
                return False
        panel = await self.open()
        box, button = [
            await self.window.find(self._control(n), panel) for n in ("confirm", "submit")
        ]
        return bool(box and button and await button.is_enabled())

    async def fits(self, width: int) -> Expectation:
        await self._resize(width)
        panel = await self.open()
        return await self._fits(width, lambda: panel.evaluate(scripts.OVERFLOW))

    async def page_fits(self, width: int) -> Expectation:
        await self._resize(width)
        return await self._fits(width, lambda: self.window.page.evaluate(scripts.OVERFLOW))

    async def _resize(self, width: int) -> None:
        narrate(_OWNER, f"makes the window {width} pixels wide")
        await self.window.page.set_viewport_size({"width": width, "height": HEIGHT})
        await self.window.settle()

    async def _fits(self, width: int, measure: Callable[[], Awaitable[Any]]) -> Expectation:
        async def look() -> Expectation:
            excess = await measure()
            wide = next((part for part in excess if excess[part] > _ROUNDING_PIXELS), None)
            seen = Observation("pixels of sideways overflow", show_json(excess))
            expected = f"no sideways overflow in a window {width} pixels wide"
            return Expectation(not wide, expected, f"a {wide} that overflows", (seen,), f"/{wide}")

        return await self._judged_by(look)

    async def has_no_errors(self) -> Expectation:
        errors = self.window.traffic.errors
        seen = Observation("the browser's errors", show_json(errors))
        expected = "no browser error but those in expected_errors"
        first = errors[0].partition("\n")[0] if errors else ""
        return await self.pictured(Expectation(not errors, expected, first, (seen,), "/0"))

    async def pictured(self, seen: Expectation) -> Expectation:
        """A page that was kept from something that it needs is not to blame for its looks."""
        if seen:
            return seen
        picture = await self.window.picture()
        if hindrance := self.window.hindrance:
            raise Blocked(f"the page cannot be judged: {hindrance}", picture, *seen.evidence)
        return seen.after(picture)

    async def _judged_by(self, look: Callable[[], Awaitable[Expectation]]) -> Expectation:
        return await self.pictured(await self.window.in_the_end(look))

    def _control(self, setting: str) -> Control:
        return self._filled_in(self.settings.controls[setting][0])

    def _filled_in(self, control: Control) -> Control:
        name = control.name.replace("{id}", self.place.shown_id)
        return replace(control, name=name.replace("{name}", self.place.subject.name))

    async def _panel(self) -> "Locator":
        return await self.window.need(self._control("panel"))

    async def _text(self) -> str:
        text = await (await self._panel()).evaluate(scripts.VISIBLE_TEXT)
        return "\n".join(" ".join(line.split()) for line in text.split("\n") if line.strip())

    async def _is_ticked(self) -> bool:
        box = await self.window.need(self._control("confirm"), await self._panel())
        return await box.is_checked()

    async def _can_untick(self, box: "Locator", label: str) -> bool:
        narrate(_OWNER, f'tries to untick "{label}"')
        await _toggle(box)
        await self.window.settle()
        return not await box.count() or not await box.is_checked()

    async def _use(self, setting: str, within: "Locator | None" = None) -> None:
        """Only the first step is looked for `within`: a later one may be in a dialog."""
        for control in map(self._filled_in, self.settings.controls[setting]):
            found, within = await self.window.need(control, within), None
            narrate(_OWNER, f"uses {control}")
            subject = self.place.subject
            with waiting_for(f"{control} to take a click (see {setting} in [workbench])"):
                option = await found.evaluate(scripts.OPTION_OF, [subject.id, subject.name])
                if option is None:
                    await (_toggle(found) if control.role in TICKED_ROLES else found.click())
                elif option >= 0:
                    await found.select_option(index=option)
                else:
                    raise await self.window.blocked(f"{control} lacks the subject", setting)
            made_progress()


async def _toggle(box: "Locator") -> None:
    """Many a page hides the real box behind a drawn one, which would take the mouse's click."""
    is_native = await box.evaluate("box => box.localName === 'input'")
    await (box.dispatch_event("click") if is_native else box.click())


def _saw(
    held: bool, expected: str, actual: str, text: str, name: str = "the panel's text"
) -> Expectation:
    lines = text.split("\n")
    if len(lines) == 1:
        return Expectation(held, expected, actual, (Observation(name, text),))
    seen = Observation(name, show_json(lines))
    return Expectation(held, expected, actual, (seen,), "/-", whole=lines)
