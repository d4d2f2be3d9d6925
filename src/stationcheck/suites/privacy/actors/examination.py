"""The privacy suite's own steps of `doctor`. It submits no DELETE."""

from random import Random

from stationcheck.engine.authoring.examination import Examination
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.spec.bundle import Spec
from stationcheck.suites.privacy.actors.case import EVERYTHING
from stationcheck.suites.privacy.actors.orders import order
from stationcheck.suites.privacy.actors.target import open_service
from stationcheck.suites.privacy.actors.workbench.browser import SharedBrowser
from stationcheck.suites.privacy.actors.workbench.visits import NEEDS
from stationcheck.suites.privacy.adapter import HOOKS
from stationcheck.suites.privacy.terms import ACCESS

_ADVICE = "docs/privacy.md says what the adapter and the settings must give."


async def examine(spec: Spec, browser: SharedBrowser, access: Access, exam: Examination) -> None:
    async with exam.step("adapter", _ADVICE) as step:
        target = await open_service(spec, browser, access)
        step.found(f"hooks: {', '.join(sorted(target.hooks)) or 'none'}")
    case = target.new_case(Recorder.deaf(), Random())
    async with exam.step("subject", _ADVICE) as step:
        family = await case.family()
        owner, subject = family.owner, await case.subject(family, **EVERYTHING)
        step.found("a new family, whose owner sees a new subject")
    async with exam.step("access", _ADVICE) as step:
        detail = await owner.given_completed(order(ACCESS, subject))
        listing = await owner.given_listing(subject)
        summaries = list(map(listing.summary, listing.listed))
        await case.given_categories_count(family)
        step.found(
            f"a request completed with {len(detail.counts)} counts; the list has {len(summaries)}"
        )
    features = ("stores", "logs", *HOOKS, *NEEDS)
    exam.lacking |= {f: lack for f in features if (lack := target.lacks(f))}
    if not (subject.endpoints.get("other_paths") and "export" in subject.endpoints):
        exam.lacking["endpoints"] = "a subject has no other_paths, or no export"
    if target.scanner.stores:
        async with exam.step("stores", "Check its URL, and that it may be read whole.") as step:
            found = {find.canary for find in await case.scan()}
            if missing := sorted(
                {canary.kind for canary in subject.canaries if canary not in found}
            ):
                exam.lacking["stores"] = "some seeded texts are in none of them"
                step.note(
                    f"no store holds the seeded {', '.join(missing)}", "Name it with --store."
                )
            else:
                step.found("every seeded text is found")
    if not {*exam.lacking, *exam.without}.intersection(NEEDS):
        async with exam.step("workbench", "docs/workbench.md has the settings.") as step:
            try:
                async with case.workbench.opened(family, await case.subject(family)) as (panel, _):
                    words = await panel.has_its_words()
                    await panel.confirm()
                    await panel.cancel()
            except Lacking as absence:
                exam.lacking["browser"] = absence.reason
                return
            if words:
                step.found("the panel opens, has your words, and can be confirmed and cancelled")
            else:
                step.note(f"the panel has {words.actual}", "PR-6-3 will fail. Check [workbench].")
