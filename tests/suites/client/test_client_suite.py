"""The client suite: its proof, clients that deserve no pass, and drivers that misbehave."""

import asyncio
import json
import shlex
import signal
import sys
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.settings import Settings
from stationcheck.suites.client.launcher import CAPABILITIES
from stationcheck.suites.client.suite import FEATURES, load_suite
from support.harness import CHECKOUT, SPEC, in_background, sampled, wait_until, write

REFERENCE = f"{shlex.quote(sys.executable)} -m stationcheck.suites.client.launcher"
SMOKE = "saved_cursor[running]"
DRIVER = """
import json, os, subprocess, sys, time
for line in sys.stdin:
    request = json.loads(line)
    call, reply = request["call"], {"result": {}}
    if call == "hello":
        reply["result"] = {"protocol": 1, "name": "mine", "capabilities": %r}
    if call in ("state", "contact", "resolve"):
        reply["result"] = {
            "state": dict(account_data={}, handled=[], intents=[], streams=[], members=[]),
            "contact": {"notes": []},
            "resolve": {"committed_event_ref": None},
        }[call]
    %s
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"""


@pytest.fixture(scope="module")
def client_suite():
    return load_suite(SPEC)


@pytest.fixture
def verdicts_of(client_suite, tmp_path, monkeypatch):
    """Of the whole suite, on a module that is forked as the reference's driver is."""

    def play(source):
        write(tmp_path, "mine.py", source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        suite = replace(client_suite, reach=replace(client_suite.reach, reference_module="mine"))
        run = asyncio.run(Runner(suite, make_plan(suite), Settings(1)).run(asyncio.Event()))
        return {result.verdict for case in run.judgement.cases for result in case.results}

    return play


def driver(folder, vice="pass"):
    file = write(folder, "driver.py", DRIVER % (CAPABILITIES, vice))
    return shlex.join([sys.executable, "-S", str(file)])


def edited(script):
    """The reference's driver, with each of its replies put through sed."""
    return f"""{REFERENCE} | while read -r l; do printf '%s\\n' "$l" | sed '{script}'; done"""


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(folder):
                found.append(process.cmdline())
    return found


def test_the_reference_has_every_capability():
    assert list(FEATURES) == CAPABILITIES


@pytest.mark.parametrize(
    "vice", ["pass", 'if call not in ("hello", "configure", "state"): reply = {"refused": "no"}']
)
def test_a_client_that_does_nothing_or_refuses_everything_earns_no_pass(verdicts_of, vice):
    script = DRIVER % (CAPABILITIES, vice)
    verdicts = verdicts_of(f"def prepare(_): return lambda: exec({script!r}, {{}})")
    assert ("untested" in verdicts, "pass" in verdicts) == (True, False)


FORGETFUL = """
from stationcheck.suites.client.reference.stream.subscriber import Subscriber
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.launcher import prepare
Subscriber.apply = lambda self, frame: []
Editor.edit = Editor.write = lambda self, *_: 0
"""


def test_a_client_that_syncs_and_keeps_nothing_earns_no_pass(verdicts_of):
    verdicts = verdicts_of(FORGETFUL)
    assert ("fail" in verdicts, "pass" in verdicts) == (True, False)


LAST_WORDS = 'print("my last words", file=sys.stderr, flush=True)'
DETACHED = 'subprocess.Popen(["sleep", "600"], start_new_session=True)'
VICES = {
    "crashes": ("sys.exit(7)", "exited with code 7 before it answered {}"),
    "hangs": ("time.sleep(600)", "did not answer {} within 3 s"),
    "prints_noise": (
        'print("\\x1b[2Jready")',
        'printed "\\u001b[2Jready" in place of its reply to {}',
    ),
    "floods": ('[print("x" * 2**20, end="") for _ in range(64)]', "printed over 16 MiB"),
    "answers_another_id": ('request["id"] = 99', "in place of its reply to {}"),
    "answers_nothing": ("reply = {}", 'and not with a "result" object'),
    "closes_stdout": ("os.close(1); time.sleep(600)", "did not answer {}|closed its stdout"),
    "crashes_with_a_child": (f"{DETACHED}; sys.exit(7)", "and left a child that holds its pipes"),
    "leaves_a_child": (DETACHED, "exited, but left a child that holds its pipes"),
}


@pytest.mark.parametrize("call", sampled(["hello", "sync"], ["sync"]))
@pytest.mark.parametrize("vice", VICES)
def test_a_broken_driver_is_an_error_with_its_stderr_and_leaves_no_process(
    cli, tmp_path, vice, call
):
    action, message = VICES[vice]
    command = driver(tmp_path, f'if call == "{call}": {LAST_WORDS}; {action}')
    seconds = 3 if "sleep(600)" in action else 60
    run = cli("run", SMOKE, "--suite", "client", "--client", command, "--timeout", seconds)
    reason = run.reason("CS-2.2-1")
    assert (run.code, run.verdicts) == (3, {"CS-2.2-1": "error"})
    assert any(each in reason for each in message.format(call, call).split("|")), reason
    assert "my last words" in reason
    assert "my last words" in " ".join(run.output.split())
    assert "\x1b" not in run.output
    assert processes_in(tmp_path) == []


def test_the_cause_above_a_long_stack_is_shown(cli):
    stack = "echo Cannot find module; for i in $(seq 40); do echo '    at Module._load'; done"
    run = cli("run", "--suite", "client", "--client", f"({stack}) >&2; exit 1")
    assert run.report["stopped"].endswith("Its stderr ends: Cannot find module")


def test_a_state_without_a_declared_member_is_the_drivers_fault(cli, tmp_path):
    forgetful = edited('s/"handled": ..,//')
    run = cli("run", SMOKE, "--suite", "client", "--client", forgetful)
    assert (run.code, 'its state has no "handled"' in run.reason("CS-2.2-1")) == (3, True)


def test_a_command_that_does_not_exist_is_named(cli):
    run = cli("run", "--suite", "client", "--client", "no-such-driver")
    assert (run.code, "no-such-driver" in run.report["stopped"]) == (3, True)
    assert "§" not in run.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_signal_leaves_a_driver_behind(tmp_path, number):
    hanging = f'if call == "sync": {DETACHED}; open("hanging", "w"); time.sleep(600)'
    arguments = ("run", "revisions", "--suite", "client", "--client", driver(tmp_path, hanging))
    with in_background(tmp_path, *arguments) as runner:
        wait_until((tmp_path / "hanging").exists)
        runner.send_signal(number)
        runner.communicate()
    wait_until(lambda: not processes_in(tmp_path))


def test_a_bom_crlf_and_blank_lines_are_no_noise(cli):
    windows = (
        "printf '\\357\\273\\277'; "
        + REFERENCE
        + """ | while read -r l; do printf '%s\\r\\n\\r\\n' "$l"; done"""
    )
    assert cli("run", SMOKE, "--suite", "client", "--client", windows).code == 0


def test_no_secret_of_a_case_reaches_the_report(cli, tmp_path):
    keeping = 'open("told", "w").write(line); sys.exit(line)'
    command = "API_TOKEN=hunter2hunter2 " + driver(tmp_path, f'if call == "configure": {keeping}')
    run = cli("run", SMOKE, "--suite", "client", "--client", command)
    told = json.loads((tmp_path / "told").read_text())["with"]
    secrets = [told[name] for name in ("account_secret", "signing_key", "hpke_private_key")]
    secrets += [*told["namespace_keys"], told["session"]["grant"], told["session"]["proof_key"]]
    written = run.output + "".join(f.read_text() for f in (tmp_path / "reports").iterdir())
    assert told["device_id"] in written
    assert [secret for secret in (*secrets, "hunter2") if secret in written] == []


def test_an_undeclared_capability_is_untested_until_it_is_left_out(cli):
    modest = edited('s/"restart", //')
    arguments = ("run", "saved_cursor", "--suite", "client", "--client", modest)
    run = cli(*arguments)
    assert (run.code, run.reason("CS-2.2-1").endswith("--without restart")) == (3, True)
    assert cli(*arguments, "--without", "restart").code == 0


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["run", "--client", "x"], "give --suite client too"),
        (["run", "--suite", "client", "--client", ""], "--client is empty"),
        (["run", "--suite", "client", "--url", "http://127.0.0.1:1"], "takes --client"),
        (["run", "--suite", "client", "--require-target"], "give --client"),
        (["run", "--suite", "client", "--known-failures", "k.yaml"], "give --client too"),
        (["run", "--suite", "client", "--client", "x", "--mutant", "open_schema"], "drop --client"),
        (["run", "--suite", "client", "AD-5.1-14"], "binds the station"),
        (["serve", "--suite", "client"], "no server to run"),
        (["doctor", "--suite", "client"], "To check a driver"),
        (["explore", "--suite", "client", "races"], "stories"),
    ],
)
def test_a_gate_never_judges_the_wrong_thing(cli, arguments, phrase):
    run = cli(*arguments)
    assert (run.code, phrase in run.output) == (2, True), run.output


def test_one_settings_file_names_a_server_and_a_client(cli, tmp_path, station):
    write(tmp_path, "stationcheck.toml", f"url = {station!r}\nclient = {json.dumps(REFERENCE)}")
    assert cli("run", "first_write").report["target"] == {"embedded": False, "url": station}
    run = cli("run", SMOKE, "--suite", "client")
    assert (run.code, run.report["target"]) == (0, {"embedded": False, "is_client": True})


def test_a_failure_can_be_rerun_and_then_accepted(cli):
    faulty = ("--suite", "client", "--client", f"{REFERENCE} --mutant hash_for_hmac")
    run = cli("run", "derived_key", *faulty)
    assert (run.code, run.having("fail")) == (1, {"AD-2-1"})
    (rerun,) = [line for line in run.output.splitlines() if line.lstrip().startswith("rerun")]
    assert cli(*shlex.split(rerun)[2:]).having("fail") == {"AD-2-1"}
    assert cli("report", "accept", "--known-failures", "known.yaml", "--reason", "Later.").code == 0
    assert cli("run", "derived_key", SMOKE, *faulty, "--known-failures", "known.yaml").code == 0


def test_the_manual_names_every_call_and_capability():
    page = (CHECKOUT / "docs/driver.md").read_text(encoding="utf-8")
    shapes = SPEC.own_document("schemas/stationcheck-driver.schema.json").value["$defs"]
    names = [*shapes["request"]["properties"]["call"]["enum"], *FEATURES]
    names += [*shapes["configure_arguments"]["properties"], *shapes["state_result"]["properties"]]
    assert [name for name in names if f"`{name}`" not in page] == []
    for line in page.partition("```json\n")[2].partition("```")[0].splitlines():
        assert SPEC.own_schema("driver").violation(json.loads(line)) is None
