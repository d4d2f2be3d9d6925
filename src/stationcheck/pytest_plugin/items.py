"""The cases as pytest's collectors and items: stationcheck::<vector>::<case>."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.verdicts.judge import OnceEach
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.engine.verdicts.scope import Scope
from stationcheck.report.case_status import case_status
from stationcheck.report.rerun import run_command

NAME = "stationcheck"


class Check(pytest.Item):
    def __init__(self, *, check: Callable[[], None], case: Case | None = None, **node: Any) -> None:
        super().__init__(**node)
        self._check, self.case = check, case
        self.extra_keyword_matches.update(case.clauses if case else ())

    def runtest(self) -> None:
        self._check()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath / NAME, 0, self.name


class Group(pytest.Collector):
    def __init__(self, **node: Any) -> None:
        super().__init__(**node)
        self.members: list[pytest.Item | pytest.Collector] = []

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        return self.members


class Cases(ABC):
    """What the controller and the workers share: making items, and colouring them."""

    def __init__(self, runner: Runner, rerun_flags: Sequence[str]) -> None:
        self._runner, self._rerun_flags = runner, rerun_flags
        self._once_each, self._secrets = OnceEach(), runner.secrets

    @cached_property
    def _scope(self) -> Scope:
        return self._runner.plan.scope()

    @abstractmethod
    def play(self, case: Case) -> CaseRecord: ...

    def is_exclusive(self, item: pytest.Item) -> bool:
        case = item.case if isinstance(item, Check) else None
        return bool(case and self._runner.suite.is_exclusive(case))

    def make_items(self, session: pytest.Session) -> tuple[Group, list[Check]]:
        root = Group.from_parent(session, name=NAME, nodeid=NAME)
        vectors: dict[str, Group] = {}
        items = []
        for case in self._runner.plan.cases:
            if case.vector not in vectors:
                vectors[case.vector] = Group.from_parent(root, name=case.vector)
                root.members.append(vectors[case.vector])
            check = partial(self._check, case)
            items.append(
                Check.from_parent(vectors[case.vector], name=case.id, check=check, case=case)
            )
            vectors[case.vector].members.append(items[-1])
        return root, items

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            report.result.append(self.make_items(collector)[0])
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """pytest has captured the adapter's log records, and the output of its children."""
        report = yield
        if isinstance(item, Check):
            scrub = self._secrets.scrub
            report.sections = [(title, scrub(text, len(text))) for title, text in report.sections]
        return report

    def _check(self, case: Case) -> None:
        record, known = self.play(case), self._runner.known
        record = self._once_each.trim(known.excuse(record) if known else record)
        status = case_status(record, self._scope, run_command(case.id, *self._rerun_flags))
        if status.is_red:
            pytest.fail(f"{status.headline}\n\n{status.details}", pytrace=False)
        if status.known:
            pytest.xfail(status.known)
        if status.is_skipped:
            pytest.skip(status.headline)


def case_ids(items: Iterable[pytest.Item]) -> list[str]:
    return [item.case.id for item in items if isinstance(item, Check) and item.case]
