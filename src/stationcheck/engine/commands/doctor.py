"""Checks a set-up step by step, and reckons what each missing feature costs."""

import asyncio
import ssl
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from yarl import URL

from stationcheck.engine.authoring.examination import Examination, Fault, Finding, Halted
from stationcheck.engine.authoring.suite import Access, Suite
from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.commands.edition_choice import (
    EditionChoice,
    WrongEdition,
    asks_the_target,
    choose_edition,
)
from stationcheck.engine.http.transport import Transport
from stationcheck.engine.http.transport_failures import connection_failure
from stationcheck.engine.settings import Settings
from stationcheck.engine.tasks.interrupts import unless_stopped
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.judge import Outcome


@dataclass(frozen=True)
class Gap:
    feature: str
    cause: str
    unlocks: int
    """Clauses that it alone keeps from a full verdict."""
    shares: int
    """Further ones that also wait for another missing feature."""


@dataclass(frozen=True)
class Diagnosis:
    outcome: Outcome
    interrupted: bool
    gaps: list[Gap]
    skipped: Mapping[str, int]
    """New features that it lacks, each with the number of cases that a run skips for that."""
    judgeable: int
    """Clauses whose cases can all run."""
    partly_judgeable: int
    with_cases: int
    flags: tuple[str, ...]
    server_log: str | None


class Doctor:
    def __init__(
        self,
        suite: Suite,
        settings: Settings,
        without: frozenset[str],
        load_suite: Callable[[str], Suite],
    ) -> None:
        """`load_suite` takes an edition."""
        self._load_suite = load_suite
        self._suite, self._settings, self._without = suite, settings, without
        self._contact = Contact(suite, settings)

    async def examine(
        self, stop: asyncio.Event, on_finding: Callable[[Finding], None]
    ) -> Diagnosis:
        exam = Examination(self._settings.timeout, self._without, self._contact.secrets, on_finding)
        finished = await unless_stopped(self._take_steps(exam), stop)
        outcome = Outcome.PASSED if finished and not exam.problem else Outcome.INCOMPLETE
        lacking = dict.fromkeys(self._without, "left out by your settings") | exam.lacking
        absent = set() if self._settings.strict else exam.lacking.keys() - self._without
        skipped = {
            case.id: min(missing)
            for case in self._suite.cases
            if (missing := self._suite.new_needs(case) & absent)
        }
        by_case = _missing_by_case(self._suite, lacking, skipped)
        waits = [set[str]().union(*cases) for cases in by_case]
        gaps = [
            Gap(
                feature,
                cause,
                sum(missing == {feature} for missing in waits),
                sum(missing > {feature} for missing in waits),
            )
            for feature, cause in lacking.items()
            if any(feature in missing for missing in waits)
        ]
        return Diagnosis(
            Outcome.FAILED if isinstance(exam.problem, Fault) else outcome,
            not finished,
            sorted(gaps, key=lambda gap: (-gap.unlocks, -gap.shares, gap.feature)),
            Counter(skipped.values()),
            sum(not missing for missing in waits),
            sum(any(cases) and not all(cases) for cases in by_case),
            len(waits),
            self._contact.flags,
            self._contact.server_log,
        )

    async def _take_steps(self, exam: Examination) -> None:
        phase = "start"
        try:
            async with self._contact.open(self._without) as access:
                with suppress(Halted):
                    await _check_connection(access, self._contact.transport, exam)
                    await self._examine_in_its_edition(access, exam)
                phase = "stop"
        except Unjudged as problem:
            exam.record_problem(phase, problem)

    async def _examine_in_its_edition(self, access: Access, exam: Examination) -> None:
        """The edition is said last, as the signs of it mean little if the set-up is at fault."""
        if not asks_the_target(self._suite, is_reference=False):
            await self._suite.server.examine(access, exam)
            return
        try:
            choice = await choose_edition(self._suite, access, exam.timeout)
        except WrongEdition as problem:
            exam.record_problem("edition", problem)
            return
        except Unjudged:
            choice = EditionChoice.before_contact(self._suite.spec)
        if choice.edition != self._suite.spec.edition.id:
            self._suite = self._load_suite(choice.edition)
        await self._suite.server.examine(access, exam)
        async with exam.step("edition") as step:
            step.found(str(choice))


def _missing_by_case(
    suite: Suite, lacking: Collection[str], skipped: Collection[str]
) -> list[list[frozenset[str]]]:
    """For each clause that has cases, what each that its verdict waits for does not get."""
    return [
        [
            case.needs.intersection(lacking)
            for case in [each for each in cases if each.id not in skipped] or cases
        ]
        for clause in suite.own_clauses
        if (cases := suite.cases_of(clause.id))
    ]


async def _check_connection(access: Access, transport: Transport, exam: Examination) -> None:
    url = URL(access.url, encoded=True)
    if access.server:
        async with exam.step("start") as step:
            step.found("the command started a server, which answers")
    advice = "Start the server and check --url, or have --start start it."
    async with exam.step("reach", advice) as step:
        await _connect(url, None, transport)
        step.found(f"{url.host_subcomponent}:{url.port} takes connections")
    async with exam.step("TLS") as step:
        if url.scheme == "http":
            step.found("not used: the URL is http")
        elif tls := await _connect(url, transport.tls_or_default(), transport):
            expiry = ssl.cert_time_to_seconds(str((tls.getpeercert() or {})["notAfter"]))
            until = datetime.fromtimestamp(expiry, UTC).date()
            step.found(f"{tls.version()}, with a trusted certificate that is valid until {until}")


async def _connect(
    url: URL, tls: ssl.SSLContext | None, transport: Transport
) -> ssl.SSLObject | None:
    loop = asyncio.get_running_loop()
    try:
        with waiting_for(f"a {'TLS handshake with' if tls else 'connection to'} {url.origin()}"):
            connection, _ = await loop.create_connection(
                asyncio.Protocol, str(url.raw_host), url.port or 0, ssl=tls
            )
    except OSError as error:
        raise connection_failure(url, error, transport) from None
    session: ssl.SSLObject | None = connection.get_extra_info("ssl_object")
    connection.abort()
    return session
