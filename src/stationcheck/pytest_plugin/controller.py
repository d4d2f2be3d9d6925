"""The pytest process that owns the target and judges: the only one, or xdist's controller."""

import pickle
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pytest

from stationcheck.configuration.merged import Configuration
from stationcheck.configuration.preparing import prepare
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.verdicts.judge import Outcome
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import UsageError, printable
from stationcheck.pytest_plugin.background import BackgroundRun
from stationcheck.pytest_plugin.channel import ASSIGNMENT, CHANNEL, Assignment, Choice, ToWorker
from stationcheck.pytest_plugin.items import Cases, Check, case_ids
from stationcheck.pytest_plugin.signals import StopSignals
from stationcheck.report import analysis, files
from stationcheck.report.findings import show_partial_passes
from stationcheck.report.publishing import publish, transcripts_of
from stationcheck.report.rerun import rerun_flags, storable_flags
from stationcheck.report.summary import show_judged, show_summary
from stationcheck.report.terminal import Terminal


class Controller(Cases):
    def __init__(self, config: pytest.Config, flags: dict[str, Any]) -> None:
        self._only_looks = any(map(config.getoption, ("collectonly", "setuponly", "showfixtures")))
        try:
            configuration = Configuration(flags)
            self._out = configuration.out
            if not self._only_looks:
                files.make_room(self._out, configuration.files_of_a_run)
            runner = prepare(configuration, flags.get("mutants", ()), flags.get("variation"))
        except UsageError as error:
            raise pytest.UsageError(printable(f"stationcheck: {error}")) from None
        self._flags = rerun_flags(storable_flags(runner.flags), runner.judged, runner.settings.seed)
        super().__init__(runner, self._flags)
        self._run = BackgroundRun(runner)
        self._choice = Choice()
        self._is_concluded = self._only_looks
        self._result: Run | None = None
        self._unwritten: str | None = None
        self._signals = StopSignals()

    def play(self, case: Case) -> CaseRecord:
        self._open()
        return self._run.play(case)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Which cases there are depends on the edition, and that may be the target's to say."""
        if self._runner.may_change_edition and not self._only_looks:
            with _captured(session.config, self._runner.secrets):
                self._open()

    def pytest_report_header(self) -> list[str]:
        runner = self._runner
        judging = f"judging {analysis.target_text(runner.judged)}, seed {runner.settings.seed}"
        return [printable(f"stationcheck: {line}") for line in (judging, *runner.settings.sources)]

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self._choice.deselected.update(case_ids(items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        runner, access = self._runner, self._open()
        settings = replace(runner.settings, flags=())
        if runner.suite.judges_a_server:  # workers share ours, while each starts its own drivers
            settings = replace(
                settings,
                url=access.url if access else settings.url,
                at_reference=settings.is_embedded,
                start=None,
                adapter=None,
                adapter_options={},
                control_token=None,
                mutants=(),
                variation=None,
            )
        assignment = Assignment(
            runner.suite.name,
            runner.suite.spec.overlay,
            runner.suite.spec.edition.id,
            runner.suite.spec.folders.digest,
            settings,
            runner.secrets,
            runner.plan.without,
            frozenset(case.id for case in runner.plan.cases),
            runner.known,
            self._flags,
            runner.stopped,
        )
        node.workerinput[ASSIGNMENT] = pickle.dumps(assignment)
        node.workerinput[CHANNEL] = channel = node.gateway.newchannel()
        ToWorker(channel, self._run, self._choice)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        if self._is_concluded:
            return result
        root, items = self.make_items(session)
        if session.config.pluginmanager.has_plugin("dsession"):
            for item in filter(self.is_exclusive, items):
                if item.name in self._choice.selected and not (
                    session.shouldfail or session.shouldstop
                ):
                    _run_now(session, item)
        self._conclude(interrupted=bool(session.shouldfail or session.shouldstop))
        if troubles := self._troubles(is_red_already=bool(session.testsfailed)):
            fail = partial(pytest.fail, "\n".join(map(printable, troubles)), pytrace=False)
            _run_now(session, Check.from_parent(root, name="outcome", check=fail))
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._is_concluded:
            self._conclude(interrupted=True)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_unconfigure(self) -> None:
        if not self._is_concluded:  # stopped before its session began
            self._conclude(interrupted=True)
        self._signals.give_back()

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._result:
            terminalreporter.section("stationcheck")
            terminalreporter.flush()
            terminal = Terminal()
            show_judged(terminal, self._result)
            show_partial_passes(terminal, self._result)
            show_summary(terminal, self._result, None if self._unwritten else self._out)

    def _open(self) -> Access | None:
        try:
            return self._run.access if self._run.open() else None
        except UsageError as error:
            self._is_concluded = True
            pytest.exit(printable(f"stationcheck: {error}"), pytest.ExitCode.USAGE_ERROR)

    def _conclude(self, *, interrupted: bool) -> None:
        with self._signals.muted():
            self._judge_and_publish(interrupted=interrupted)

    def _judge_and_publish(self, *, interrupted: bool) -> None:
        runner, self._is_concluded = self._runner, True
        self._run.close(interrupted=interrupted)
        # An item that vanished in any other way stays in the plan, and is an error.
        planned = {case.id for case in runner.plan.cases}
        runner.plan = runner.plan.only(planned - self._choice.deselected)
        self._result = run = runner.conclude()
        try:
            publish(run, self._out, transcripts_of(run, runner.settings.transcripts))
        except UsageError as error:
            self._unwritten = str(error)

    def _troubles(self, *, is_red_already: bool) -> list[str]:
        """What no case's item shows, and yet keeps `stationcheck run` from exiting 0."""
        assert self._result
        run, judgement = self._result, self._result.judgement
        troubles = [f"stale: {each}" for each in analysis.stale_entries(run)]
        troubles += filter(None, [self._unwritten])
        if not is_red_already and not troubles and judgement.outcome is not Outcome.PASSED:
            return [
                analysis.whole_run_trouble(run) or f"The run {judgement.outcome}: see its report."
            ]
        return troubles


@contextmanager
def _captured(config: pytest.Config, secrets: Secrets) -> Iterator[None]:
    """Outside a test pytest captures nothing, and an adapter's child could print a secret."""
    capture: Any = config.pluginmanager.get_plugin("capturemanager")
    if not capture:
        yield
        return
    capture.resume_global_capture()
    try:
        yield
    finally:
        capture.suspend_global_capture()
        printed = "".join(capture.read_global_capture())
        config.get_terminal_writer().write(secrets.scrub(printed, len(printed)))


def _run_now(session: pytest.Session, item: pytest.Item) -> None:
    session.testscollected += 1
    session.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
