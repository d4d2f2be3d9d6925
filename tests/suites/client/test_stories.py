"""Stories: those of the manual, those that a user writes, and those that explore finds."""

import shlex
import socket

import pytest
import yaml

from stationcheck.suites.client.actors.scripted_station.listener import Listener
from stationcheck.suites.client.actors.stories.lies import CARRIERS, flaw_of
from stationcheck.suites.client.actors.stories.plots import TROUBLES
from stationcheck.suites.client.actors.stories.step import ACTIONS, Step
from stationcheck.suites.client.actors.stories.story import story_demands
from stationcheck.suites.client.actors.stories.troubles import MOMENTS
from support.harness import CHECKOUT, write

CLIENT = ("--suite", "client")
MANUAL = (CHECKOUT / "docs/client-stories.md").read_text(encoding="utf-8")
EXAMPLE = MANUAL.partition("```yaml\n")[2].partition("```")[0]


def with_steps(*steps):
    return EXAMPLE.partition("      - {do")[0] + "".join(f"      - {step}\n" for step in steps)


def play(cli, tmp_path, vector, *arguments):
    write(tmp_path, "spec/vectors/lost_ack.yaml", vector)
    return cli("run", "ack_lost_twice", *CLIENT, "--spec", "spec", *arguments)


def test_the_manual_names_every_step_and_carrier():
    names = {*ACTIONS, *MOMENTS, *CARRIERS, *(name for own in CARRIERS.values() for name in own)}
    names |= {name for action in ACTIONS.values() for name in (*action.ways, *action.members)}
    assert sorted(name for name in names if f"`{name}`" not in MANUAL) == []


@pytest.mark.parametrize("about", CARRIERS)
def test_each_forgery_has_its_words(about):
    for name, carrier in CARRIERS[about].items():
        for forgery in carrier.forgeries:
            assert flaw_of(Step("lie", about=about, carrier=name, forgery=forgery)).what


def test_a_failure_names_and_shows_the_flaw_that_was_planted(cli):
    run = cli("run", "malformed_envelope[unknown_member]", *CLIENT, "--mutant", "open_schema")
    assert "an envelope with the extra member compression" in run.reason("AD-3-7")
    assert "/encrypted_payload/compression" in run.output


def test_the_manuals_story_passes(cli, tmp_path):
    run = play(cli, tmp_path, EXAMPLE)
    assert (run.code, set(run.verdicts.values())) == (0, {"pass"})


@pytest.mark.parametrize("name", TROUBLES)
def test_each_story_of_a_run_is_one_that_a_user_could_write(name):
    assert story_demands(TROUBLES[name]).judges


@pytest.mark.parametrize(
    ("step", "phrase"),
    [
        ("{do: snyc}", "sync"),
        ("{do: sync, key: a}", "sync takes no other member"),
        ("{do: expire, how: never}", "cursor_expired"),
        ("{do: edit, key: invites}", "only the Station writes"),
        ("{do: lie, about: row, carrier: gap}", "it needs forgery"),
        ("{do: lie, about: row, carrier: list, forgery: fork}", 'carrier cannot be "list"'),
    ],
)
def test_a_wrong_step_is_refused_with_its_line(cli, tmp_path, step, phrase):
    run = play(cli, tmp_path, with_steps("{do: sync}", step))
    assert (run.code, phrase in run.output, "lost_ack.yaml:11" in run.output) == (2, True, True)


@pytest.mark.parametrize(
    ("mutant", "lie", "clause"),
    [
        ("trusts_what_it_has_seen", "row, carrier: frame, forgery: wrong_key", "CS-5.1-5"),
        ("links_only_first_page", "row, carrier: backfill_page_two, forgery: fork", "CS-5.1-5"),
        ("trusts_listed_welcomes", "mls_welcome, carrier: list, forgery: bad_signature", "CS-10-3"),
    ],
)
def test_one_lie_on_a_second_path_fails_its_clause(cli, tmp_path, mutant, lie, clause):
    vector = with_steps(f"{{do: lie, about: {lie}}}")
    assert clause in play(cli, tmp_path, vector, "--mutant", mutant).having("fail")
    assert play(cli, tmp_path, vector).code == 0


def test_explore_shrinks_a_finding_to_a_vector_that_replays(cli, tmp_path):
    faulty = ("--mutant", "starts_over_once", "--without", "realms,restart,contacts")
    run = cli("explore", *CLIENT, *faulty, "--seed", 1, "--rounds", 8, "--fail-fast")
    assert run.code == 1, run.output
    saved = min((tmp_path / "reports/found/vectors").iterdir())
    assert len(yaml.safe_load(saved.read_bytes())["cases"][0]["steps"]) <= 4
    rerun = next(line for line in run.output.splitlines() if line.lstrip().startswith("rerun"))
    assert cli(*shlex.split(rerun)[2:]).having("fail") & run.having("fail")


def test_a_listener_is_idle_only_with_no_connection_waiting_or_open():
    with Listener() as listener:
        states = [listener.is_idle]
        with socket.create_connection(listener.getsockname()):
            states.append(listener.is_idle)
            with listener.accept()[0]:
                states.append(listener.is_idle)
        states.append(listener.is_idle)
    assert states == [True, False, False, True]
