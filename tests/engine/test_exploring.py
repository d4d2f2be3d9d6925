"""What explore makes of its findings, with a strategy and a target that follow a script."""

import asyncio
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import pytest
import yaml

from stationcheck.engine.authoring.scenario import generated_case, scenario
from stationcheck.engine.authoring.suite import Strategy
from stationcheck.engine.commands.exploring import Bounds, Explorer
from stationcheck.engine.commands.known_failures_file import read_known_failures
from stationcheck.engine.commands.shrinking import Shrinker
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.engine.verdicts.findings import MOST_OF_A_CLAUSE
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.report import analysis
from stationcheck.report.accepting import accept
from stationcheck.report.markdown import markdown_summary
from stationcheck.report.publishing import publish
from stationcheck.report.stored import read_run
from support.harness import write

A, B, SHOULD = "AD-5.1-14", "AD-5.1-15", "AD-1-1"


@scenario(judges=[A, B])
async def spoken(recorder, words):
    """A word with `!` breaks A and ends the case. One with `?` breaks B, and the case goes on."""
    given(Expectation("refused" not in words, "a session", "none"))
    if "streamed" in words:
        raise Lacking("no stream", "stream")
    recorder.watch(SHOULD, Expectation("untidy" not in words, "order", "none"))
    for word in words:
        recorder.require(A, Expectation("!" not in word, "calm", word))
        recorder.check(B, Expectation("?" not in word, "certainty", word))


@dataclass(frozen=True)
class Words:
    summary: str

    @property
    def size(self):
        return len(self.summary.split())

    def case(self, case_id):
        return generated_case(case_id, spoken, words=self.summary.split())

    def simpler(self):
        words = self.summary.split()
        fewer = (words[:n] + words[n + 1 :] for n in range(len(words)))
        return [Words(" ".join(each)) for each in fewer if each]

    def vector(self, name, clause):
        return self.summary


class Target:
    description, name, side_effects, waivers = {}, None, (), ()

    def lacks(self, feature):
        return None

    async def play(self, case, recorder, random):
        await case.scenario.play(recorder, **case.arguments)


@pytest.fixture
def saved():
    return {}


@pytest.fixture
def explore(suite, tmp_path, saved):
    def run(*rounds, entries=None, shrinks=True, fail_fast=False, strict=False, stop=None):
        """Each round is a list of cases, and each case some words. Gives the stored run."""

        async def play_round(context, number):
            examples = list(map(Words, rounds[number]))
            records = [await context.run_case(each.case("some")) for each in examples]
            if shrinks:
                await context.shrink(zip(examples, records, strict=True))
            return records

        async def open_target(_):
            return stop or Target()

        def save(name, text):
            saved[name] = text
            return Path("found")

        scripted = replace(
            suite,
            reach=replace(suite.server, open_target=open_target),
            strategies={"races": Strategy("races", "Scripted.", A, play_round)},
        )
        known = entries and read_known_failures(known_file(tmp_path, entries), suite)
        settings = Settings(5, url="http://127.0.0.1:1", adapter="none", strict=strict)
        explorer = Explorer(
            scripted, settings, Bounds(None, len(rounds), fail_fast), save, (), known
        )
        publish(asyncio.run(explorer.run(stop.event if stop else asyncio.Event())), tmp_path, None)
        return read_run(tmp_path / "report.json")

    return run


def known_file(folder, entries):
    listed = [each | {"reason": "why"} for each in entries]
    return write(folder, "known.yaml", yaml.safe_dump({"entries": listed}))


def breaches(run):
    found = ((case.id, r) for case in run.judgement.cases for r in case.results if r.is_breach)
    return [(case_id, result.clause, result.actual) for case_id, result in found]


def verdicts(run):
    return {judged.clause.id: analysis.standing(judged) for judged in run.judgement.clauses}


def test_each_finding_is_shrunk_saved_and_reported_once(explore, saved):
    run = explore(["so one! it is", "and one!"], ["one!", "well"], ["so one? and two!"])
    assert saved == {"found_5": "one!", "found_5_2": "two!", "found_5_3": "one?"}
    assert breaches(run) == [
        ("found_5", A, "one!"),
        ("found_5_2", A, "two!"),
        ("found_5_3", B, "one?"),
    ]
    assert (run.judgement.outcome, run.exploration.rounds) == ("failed", {"races": 3})
    assert all(f"run {name} " in markdown_summary(run) for name in saved)


def test_a_fault_that_shows_only_while_shrinking_is_a_finding_too(explore, saved):
    explore(["one! two!"])
    assert saved == {"found_5": "one!", "found_5_2": "two!"}


def test_a_new_finding_does_not_shrink_to_a_known_one(explore, saved):
    entries = [{"clause": A, "cases": "recreate", "breach": "check 7: expected calm; got old!"}]
    run = explore(["new! old!", "so old!"], entries=entries)
    assert (saved, run.judgement.outcome) == ({"found_5": "new!"}, "failed")


def test_with_no_time_left_a_finding_is_saved_as_it_is(explore, saved, monkeypatch):
    async def slowly(self, *arguments, usual=Shrinker._smallest):
        best = await usual(self, *arguments)
        self._seconds_left = 0
        return best

    monkeypatch.setattr(Shrinker, "_smallest", slowly)
    explore(["so one!"], ["so two!"])
    assert saved == {"found_5": "one!", "found_5_2": "so two!"}


def test_an_interruption_keeps_the_finding_that_was_being_shrunk(explore):
    class Interrupting(Target):
        event = asyncio.Event()

        async def play(self, case, recorder, random):
            if case.id == "found_5":
                self.event.set()
                await asyncio.Event().wait()
            await super().play(case, recorder, random)

    run = explore(["so one!"], stop=Interrupting())
    assert (run.interrupted, run.judgement.outcome) == (True, "failed")
    assert breaches(run) == [("races[finding_1]", A, "one!")]


def test_fail_fast_stops_at_the_first_finding_that_gates(explore, saved):
    entries = [{"clause": A, "breach": "expected calm; got old!"}]
    rounds = (["old!", "untidy"], ["so new!", "and so other!"], ["late!"])
    run = explore(*rounds, entries=entries, fail_fast=True)
    assert (saved, run.exploration.rounds) == ({"found_5": "new!"}, {"races": 2})
    assert [actual for _, _, actual in breaches(run)] == ["old!", "none", "new!"]


@pytest.mark.parametrize(("strict", "outcome"), [(False, "passed"), (True, "failed")])
def test_a_warning_is_shrunk_only_if_it_gates(explore, saved, strict, outcome):
    run = explore(["so untidy"], ["untidy again"], strict=strict)
    assert (len(breaches(run)), bool(saved), run.judgement.outcome) == (1, strict, outcome)


def test_only_a_strategy_that_no_failure_explains_is_stuck(explore):
    run = explore(["one!"], ["one!"], ["refused"], ["two!"], shrinks=False)
    assert run.exploration.rounds == {"races": 3}
    assert run.judgement.cases[0].rerun == ("explore", "races", "--rounds", "10")


def test_what_a_known_failure_blocks_in_every_case_is_untested(explore):
    entries = [{"clause": A, "breach": "any"}]
    always, sometimes = (explore(["one!"], [last], entries=entries) for last in ("two!", "well"))
    assert (verdicts(always)[B], always.judgement.outcome) == ("untested", "incomplete")
    assert (verdicts(sometimes)[B], sometimes.judgement.outcome) == ("pass", "passed")


def test_endless_wordings_are_cut_off_and_known_ones_hide_no_news(explore):
    words = ["z" + "".join(pair) + "!" for pair in product(ascii_lowercase[:6], repeat=2)]
    entries = [{"clause": A, "breach": f"expected calm; got {word}"} for word in words]
    run = explore(words, ["new!"], entries=entries, shrinks=False)
    assert (len(breaches(run)), run.judgement.outcome) == (MOST_OF_A_CLAUSE + 1, "failed")
    assert A in analysis.facts(run)["Omitted"]


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ({"cases": "recreate", "breach": "check 3: expected calm; got one!"}, "passed"),
        ({"cases": "gone", "breach": "expected calm; got one!", "in_passing": True}, "passed"),
        ({"cases": "recreate", "breach": "any"}, "passed"),
        ({"cases": "explore"}, "passed"),
        ({}, "passed"),
        ({"cases": "recreate"}, "failed"),
        ({"cases": "found_5"}, "failed"),
        ({"breach": "expected calm; got two!"}, "failed"),
        ({"clause": B, "breach": "any"}, "failed"),
        ({"verdict": "warn", "breach": "any"}, "failed"),
    ],
)
def test_which_entries_excuse_a_finding(explore, saved, entry, outcome):
    run = explore(["so one!", "well"], entries=[{"clause": A} | entry])
    assert (run.judgement.outcome, run.judgement.stale) == (outcome, [])
    assert bool(saved) == (outcome == "failed")


def test_a_refused_set_up_gates_unless_its_very_cause_is_listed(explore, suite, tmp_path):
    rounds, loose = (["refused", "well"], ["well"]), {"verdict": "untested", "cases": "*"}
    run = explore(*rounds, entries=[loose, loose | {"breach": "any"}])
    assert (run.judgement.outcome, run.exploration.rounds) == ("incomplete", {"races": 2})
    (entry,) = accept(run, suite, tmp_path / "known.yaml", None).added
    assert verdicts(explore(*rounds, entries=[entry])) == {A: "pass", B: "pass"}
    assert explore(["refused"], entries=[entry]).judgement.outcome == "incomplete"


def test_a_missing_feature_stops_the_strategy_and_takes_no_entry(explore, suite, tmp_path):
    entries = [{"verdict": "untested", "cases": "*", "lacks": "stream"}]
    run = explore(["streamed", "well"], ["well"], entries=entries)
    assert (run.judgement.outcome, run.exploration.rounds) == ("incomplete", {"races": 1})
    update = accept(run, suite, tmp_path / "known.yaml", None)
    assert (update.added, update.lacking) == ([], ["stream"])


def test_accept_adds_the_findings_and_leaves_the_other_entries(explore, suite, tmp_path):
    old = [{"clause": A, "cases": "recreate"}, {"clause": B, "cases": "gone"}]
    rounds = (["so one!", "well"], ["two?"])
    accept(explore(*rounds, entries=old), suite, tmp_path / "known.yaml", None)
    entries = yaml.safe_load((tmp_path / "known.yaml").read_text())["entries"]
    assert [entry["cases"] for entry in entries] == ["recreate", "gone", ["explore"], ["explore"]]
    assert entries[2]["breach"] == "expected calm; got one!"
    assert explore(*rounds, entries=entries).judgement.outcome == "passed"


def test_run_keeps_an_entry_that_names_what_explore_found(cli, tmp_path, station):
    cases = ["explore", "found_5", "found_5_2", "races[finding_1]", "gone"]
    file = known_file(tmp_path, [{"clause": A, "cases": cases, "breach": "any"}])
    run = cli("run", "first_write", "--url", station, "--known-failures", file)
    stale = [each["case"] for each in run.report["known_failures"]["listings"] if "stale" in each]
    assert (run.code, stale) == (1, ["gone"])


def test_a_users_file_with_a_later_findings_name_is_in_the_way(cli, tmp_path):
    write(tmp_path, "reports/found/vectors/found_5_3.yaml", "mine")
    done = cli("explore", "--seed", 5)
    assert (done.code, "found_5_3.yaml is in the way" in done.output) == (2, True)


def test_the_command_goes_on_and_reads_known_failures(cli, tmp_path):
    faults = ("--mutant=delete_conflict_lacks_entry", "--mutant=tombstone_has_null_entry")
    command = ("explore", "sequences", "--rounds", 1, "--seed", 3, "--without", "stream", *faults)
    run = cli(*command)
    assert (run.code, run.having("fail") >= {"AD-5.2-3", "AD-5.2-4"}) == (1, True)
    found = [file.stem for file in (tmp_path / "reports/found/vectors").iterdir()]
    assert len(found) == run.output.count("stationcheck run found_3") > 1
    assert cli("report", "accept").code == 0
    assert cli(*command, "--known-failures", "known-failures.yaml").code == 0
