"""The workbench's panel for a full inventory, in a browser (§6)."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.workbench.panel import Panel
from stationcheck.suites.privacy.actors.workbench.submissions import Submissions
from stationcheck.suites.privacy.actors.workbench.visits import NEEDS


@scenario(vector="workbench", judges=["PR-6-3"], needs=NEEDS)
async def fixed_scope(case: PrivacyCase) -> None:
    """The panel shows one subject, eight categories and its notice, and submits just that."""
    family = await case.family()
    neighbour, subject = await case.subject(family), await case.subject(family)
    async with case.workbench.opened(family, neighbour, subject) as (panel, requests):
        case.check("PR-6-3", await panel.names_its_subject())
        await panel.switch_to(subject)  # so that the current subject is not the first
        await panel.open()
        case.check("PR-6-3", await panel.names_its_subject())
        case.check("PR-6-3", await panel.has_its_words())
        for width in reversed(panel.settings.widths):
            case.check("PR-6-3", await panel.fits(width))
        case.require("PR-6-3", await panel.is_fixed())
        await requests.confirmed()
        case.check("PR-6-3", await requests.has_the_scope())
        for width in reversed(panel.settings.widths):  # with a request to show
            case.check("PR-6-3", await panel.page_fits(width))
        case.check("PR-6-3", await panel.has_no_errors())


@scenario(vector="workbench", judges=["PR-6-4"], needs=NEEDS)
async def confirmation_first(case: PrivacyCase) -> None:
    """Nothing is submitted before the scope is confirmed, or once that is taken back."""
    family = await case.family()
    async with case.workbench.opened(family, await case.subject(family)) as (panel, requests):
        case.require("PR-6-4", await requests.none("from opening the panel"))
        case.require("PR-6-4", await panel.is_unconfirmed("before the user gives one"))
        case.require("PR-6-4", await requests.none_unconfirmed("before the scope is confirmed"))
        if panel.can_withdraw:
            await panel.confirm()
            given(await requests.none("from the confirmation alone"))
            await panel.withdraw()
            when = "once the confirmation is taken back"
            case.require("PR-6-4", await requests.none_unconfirmed(when))
        await requests.confirmed()
        if await panel.offers_another():
            case.check("PR-6-4", await panel.is_unconfirmed("left from the last submission"))
        await _watch_for_errors(case, panel)


@scenario(vector="workbench", judges=["PR-6-5"], needs=NEEDS)
async def cancelled_draft(case: PrivacyCase) -> None:
    """Cancelling a confirmed draft creates no request, and the next draft is unconfirmed."""
    family = await case.family()
    async with case.workbench.opened(family, await case.subject(family)) as (panel, requests):
        await _given_confirmed_draft(panel, requests)
        await panel.cancel()
        await _is_cleared(case, panel, requests, "cancelling")
        await requests.confirmed()
        await _watch_for_errors(case, panel)


@scenario(vector="workbench", judges=["PR-6-5"], needs=NEEDS)
async def switched_subject(case: PrivacyCase) -> None:
    """A switch of subject creates no request, and the draft neither follows nor stays behind."""
    family = await case.family()
    first, second = await case.subject(family), await case.subject(family)
    async with case.workbench.opened(family, first, second) as (panel, requests):
        await _given_confirmed_draft(panel, requests)
        for subject, step in ((second, "switching subject"), (first, "switching back")):
            await panel.switch_to(subject)
            await _is_cleared(case, panel, requests, step)
        await requests.confirmed()
        case.watch("PR-6-3", await requests.has_the_scope())
        await _watch_for_errors(case, panel)


async def _given_confirmed_draft(panel: Panel, requests: Submissions) -> None:
    """Without a gate, a later submission would say nothing of the draft."""
    given(await panel.is_unconfirmed("in a new panel"))
    given(await requests.none_unconfirmed("before the scope is confirmed"))
    await panel.confirm()
    given(await requests.none("from the confirmation alone"))


async def _is_cleared(case: PrivacyCase, panel: Panel, requests: Submissions, step: str) -> None:
    case.require("PR-6-5", await requests.none(f"from {step}"))
    await panel.open()
    case.watch("PR-6-3", await panel.names_its_subject())  # which waits out a slow switch, too
    case.require("PR-6-5", await panel.is_unconfirmed(f"after {step}"))
    case.require("PR-6-5", await requests.none_unconfirmed(f"from the old draft after {step}"))


async def _watch_for_errors(case: PrivacyCase, panel: Panel) -> None:
    if not panel.window.hindrance:  # which `fixed_scope` reports
        case.watch("PR-6-3", await panel.has_no_errors())
