"""In the client suite, silence earns no pass, and slowness no failure."""

import shlex
import sys

import pytest

from support.harness import write

DRIVER = """
import os, sys, time
from contextlib import suppress
from stationcheck.arkret.client import ClientError, Refused, Rejected, Unreachable
from stationcheck.suites.client.reference.account_data.editor import Editor
from stationcheck.suites.client.reference.failures import Unreadable
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers
from stationcheck.suites.client.reference.stream.subscriber import Subscriber
from stationcheck.suites.client.launcher import Driver, main
from stationcheck.arkret.registry import Op

later = []

def around(part):
    def wrap(new):
        usual = getattr(part, new.__name__)
        setattr(part, new.__name__, lambda self, *a, **k: new(self, usual.__get__(self), *a, **k))
    return wrap

def do_what_was_put_off():
    while later:
        later.pop()()

%s
main()
do_what_was_put_off()
"""
IN_THE_NEXT_SYNC = """
@around(Driver)
def sync(self, usual):
    do_what_was_put_off()
    usual()
"""
OVERWRITES = """
@around(Editor)
def keep(self, usual, entry):
    try:
        return usual(entry)
    except Unreadable:
        later.append(lambda: self.write(entry, {}))
        raise
"""
DROPS_THE_SOUND_VALUE = """
@around(Registers)
def check(self, usual, entry):
    try:
        usual(entry)
    except Unreadable:
        later.append(lambda: self.save(Entry(entry.key, entry.revision)))
        raise
"""
TAKES_A_LOWER_REVISION = """
@around(Registers)
def supersedes(self, usual, entry, known):
    if entry.revision < known.revision:
        later.append(lambda: self.save(entry))
    return usual(entry, known)
"""
ACKS_BLINDLY_THREE_ROUNDS_LATER = """
due = []
Inbox.acknowledge = lambda self: None

@around(Subscriber)
def sync(self, usual):
    try:
        usual()
    finally:
        due.append(self.store.note("ack_token"))
        if len(due) > 3 and due[-4]:
            self.wire.call(Op.ACK, body={"ack_token": due[-4]})
"""
FALLS_SILENT = """
@around(Driver)
def sync(self, usual):
    try:
        if not later:
            usual()
    except Rejected:
        later.append(lambda: None)
"""
LOGS_FIRST_AND_SAVES_THE_CURSOR_ALONE = """
syncs = []

@around(Driver)
def configure(self, usual, **given):
    os.chdir(given["folder"])
    usual(**given)

@around(Driver)
def sync(self, usual):
    syncs.append(open("log", "a").write("sync"))
    time.sleep(1.1)
    usual()

@around(Subscriber)
def commit(self, usual, frame):
    if len(syncs) > 1 and len(frame.get("account_data", {}).get("events", ())) > 9:
        self.save_cursor(frame["cursor"])
        time.sleep(600)
    return usual(frame)
"""
BACKS_OFF = """
idle = 0

@around(Subscriber)
def sync(self, usual):
    global idle
    if idle:
        idle -= 1
        return
    try:
        self.round()
    except (Refused, Unreachable) as error:
        if getattr(error, "code", "") == "cursor_expired":
            self.discard_cursor()
        idle = %d
        raise
"""


@pytest.fixture
def judge(cli, tmp_path):
    def judge(habit, *arguments):
        command = shlex.join([sys.executable, str(write(tmp_path, "driver.py", DRIVER % habit))])
        return cli("run", "--suite", "client", "--client", command, *arguments)

    return judge


@pytest.mark.parametrize(
    ("habit", "case", "clause"),
    [
        (OVERWRITES + IN_THE_NEXT_SYNC, "forged_conflict", "AD-3-8"),
        (DROPS_THE_SOUND_VALUE + IN_THE_NEXT_SYNC, "forged_envelope[flipped_tag]", "AD-3-8"),
        (
            TAKES_A_LOWER_REVISION + IN_THE_NEXT_SYNC,
            "lower_revision[value_after_value]",
            "AD-5.5-6",
        ),
        (ACKS_BLINDLY_THREE_ROUNDS_LATER, "failing_handler[same_token]", "CS-10.1-10"),
        (LOGS_FIRST_AND_SAVES_THE_CURSOR_ALONE, "killed_while_saving", "AD-5.5-8"),
    ],
    ids=["write", "value", "revision", "ack", "save"],
)
def test_a_fault_that_comes_late_still_fails(judge, habit, case, clause):
    assert judge(habit, case).verdicts[clause] == "fail"


def test_a_request_after_the_last_reply_is_an_error(judge):
    run = judge(OVERWRITES, "forged_conflict")
    assert (run.code, run.verdicts["AD-3-8"]) == (3, "error")
    assert "after its driver had replied" in run.reason("AD-3-8")


def test_a_client_that_falls_silent_has_noticed_nothing(judge):
    run = judge(FALLS_SILENT, "conflicting_revision[value_after_value]")
    assert (run.code, run.verdicts["AD-5.5-7"]) == (3, "untested")
    assert "no request" in run.reason("AD-5.5-7")


def test_a_client_that_backs_off_is_called_until_it_is_back(judge):
    cases = ("stale_revision", "dead_cursor[cursor_expired]", "reconnection")
    run = judge(BACKS_OFF % 7, *cases, "--timeout", 120)
    assert (run.code, set(run.verdicts.values())) == (0, {"pass"}), run.output


def test_a_back_off_that_outlasts_the_timeout_is_an_error_and_no_failure(judge):
    run = judge(BACKS_OFF % 10**6, "stale_revision", "--timeout", 3)
    assert (run.code, run.verdicts) == (3, {"CS-12.3.2-1": "error"})
