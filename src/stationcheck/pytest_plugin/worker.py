"""A pytest-xdist worker: it plays cases on the controller's target, and sends back the records."""

import os
import pickle
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner, unrun
from stationcheck.engine.redaction.environment_secrets import environment_secrets
from stationcheck.engine.verdicts.records import CaseRecord, Verdict
from stationcheck.pytest_plugin.background import BackgroundRun
from stationcheck.pytest_plugin.channel import ASSIGNMENT, CHANNEL, Assignment, ToController
from stationcheck.pytest_plugin.items import Cases, case_ids


class Worker(Cases):
    def __init__(self, workerinput: dict[str, Any]) -> None:
        given: Assignment = pickle.loads(workerinput[ASSIGNMENT])
        self._controller = ToController(workerinput[CHANNEL])
        if given.settings.client:  # its drivers get this machine's environment
            environment_secrets(given.secrets, os.environ)
        suite = load_suite(given.suite, given.overlay, given.edition)
        self._obstacle = given.stopped
        if suite.spec.folders.digest != given.digest:
            self._obstacle = "this worker has other registries, schemas or vectors"
        plan = make_plan(suite, given.settings.selectors, given.without).only(given.case_ids)
        runner = Runner(
            suite,
            plan,
            given.settings,
            given.known,
            self._controller.adapter_backend,
            given.secrets,
        )
        super().__init__(runner, given.rerun_flags)
        self._run = BackgroundRun(runner)

    def play(self, case: Case) -> CaseRecord:
        if self._obstacle:
            record = unrun(case, Verdict.ERROR, f"not run: {self._obstacle}")
        else:
            record = self._run.play(case)
        self._controller.record(record)
        return record

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """After -k and its kin have chosen. The exclusive cases are the controller's to run."""
        yield
        self._controller.chosen(selected=case_ids(items))
        items[:] = [item for item in items if not self.is_exclusive(item)]

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self._controller.chosen(deselected=case_ids(items))

    def pytest_sessionfinish(self) -> None:
        self._run.close(interrupted=True)
