"""What `watch` takes for proof, and what it does not."""

import base64
import json

import pytest

from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Op
from stationcheck.suites.station.overhearing.hearing import StationHearing
from stationcheck.watch.events import Miss
from support.recordings import KEY, Person, conflict, entry, har, judged_har, refusal
from support.watching import breaches, having

ANN, BOB = Person("ann"), Person("bob")
ONE, TWO, THREE = (ANN.seal(n) for n in range(3))
HISTORY = [ANN.put(0, ONE), ANN.put(1, TWO)]
BARE = refusal(404, "not_found")
DEVICE = "ak:device:019a0000-0000-7000-8000-0000000000aa"
DELIVERIES = "/_arkret/self/device_messages"


def at(second, seconds, exchange):
    return exchange | {"startedDateTime": f"2026-10-01T12:00:{second:02}Z", "time": seconds * 1000}


def empty_queue(token_name):
    page = {"deliveries": [], "has_more": False, token_name: "t"}
    return ANN.asks("GET", Op.LIST_DELIVERIES, DELIVERIES, page)


def mail(*numbers, **more):
    sender = {"sender_account_id": BOB.actor["account_id"], "sender_device_id": DEVICE}
    recipient = {"recipient_account_id": ANN.actor["account_id"], "recipient_device_id": DEVICE}
    common = (
        dict.fromkeys(("sent_at", "expires_at"), "2026-10-01T12:00:00.000Z") | sender | recipient
    )
    messages = (
        common
        | {
            "device_message_id": f"ak:device_message:{DEVICE[10:-1]}{n}",
            "kind": "ak.x",
            "content": {},
        }
        for n in numbers
    )
    deliveries = [{"delivery_kind": "device_message", "device_message": m} for m in messages]
    path = DELIVERIES + (f"?after={more.pop('after')}" if "after" in more else "")
    page = {"deliveries": deliveries, "has_more": "next_cursor" in more, "ack_token": f"t{numbers}"}
    return ANN.asks("GET", Op.LIST_DELIVERIES, path, page | more)


def ack(token):
    body = json.dumps({"ack_token": token}, separators=",:").encode()
    return ANN.asks("POST", Op.ACK, f"{DELIVERIES}/ack", {"pruned_count": 1}, body)


def from_a_cache(exchange):
    exchange["response"]["headers"].append({"name": "Age", "value": "30"})
    return exchange


PLAIN = ONE | {"ciphertext": b64u(json.dumps({"theme": "dark", "font": "large"}).encode())}
FAULTS = {
    "a stale read": ("AD-5.1-4", [*HISTORY, ANN.get(entry(1, ONE))]),
    "a stale read by a session that only reads": (
        "AD-5.1-4",
        [*HISTORY, Person("ann's laptop").get(entry(1, ONE))],
    ),
    "a stale write that is accepted": ("AD-5.1-14", [*HISTORY, ANN.put(0, THREE, entry(3, THREE))]),
    "two winners": ("AD-5.1-13", [at(1, 5, ANN.put(7, ONE)), at(2, 5, ANN.put(7, TWO))]),
    "a conflict with an old value": ("AD-5.2-1", [*HISTORY, ANN.put(0, THREE, conflict(1, ONE))]),
    "another's value": ("AD-1-2", [*HISTORY, BOB.put(0, BOB.seal()), BOB.get(entry(2, TWO))]),
    "a bare not_found to a session that goes on": (
        "AD-5.2-2",
        [ANN.get(BARE), ANN.put(0, ONE)],
    ),
    "an earlier page that outlives the ACK": (
        "CS-10.1-3",
        [mail(1, next_cursor="c"), mail(2, after="c"), ack("t(2,)"), mail(1)],
    ),
    "plaintext": ("AD-3-1", [ANN.put(0, {"theme": "dark"})]),
    "encoded plaintext": ("AD-3-1", [ANN.put(0, PLAIN)]),
    "a nonce again": ("AD-3-2", [ANN.put(n, ANN.seal(n, bytes(24))) for n in range(2)]),
    "a blind retry": ("AD-5.2-5", [ANN.put(0, ONE, conflict(1, TWO)), ANN.put(1, ONE)]),
}
INNOCENT = {
    "a read that overlaps the write": [*HISTORY, at(1, 1, ANN.get(entry(1, ONE)))],
    "writes that we did not see": [*HISTORY, ANN.get(entry(9, THREE)), ANN.put(12, ANN.seal())],
    "an exact retry": [*HISTORY, HISTORY[0], ANN.put(0, ONE, conflict(2, TWO))],
    "a bare not_found to a session that may be revoked": [*HISTORY, ANN.get(BARE)],
    "a fixture that two accounts have stored": [
        *HISTORY,
        BOB.put(7, BOB.seal()),
        BOB.get(entry(9, TWO)),
    ],
    "a cache's answer": [*HISTORY, from_a_cache(ANN.get(entry(1, ONE)))],
    "a later page that outlives the ACK": [mail(1, 2), mail(1), ack("t(1,)"), mail(2)],
    "a gateway's error": [*HISTORY, ANN.get({"status": 502}), ANN.get({"status": 404})],
    "a loss that the Station reports": [
        *HISTORY,
        ANN.asks(
            "GET",
            Op.LIST_DELIVERIES,
            DELIVERIES,
            {"deliveries": [], "has_more": False, "lost": True},
        ),
    ],
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_clause_and_names_its_end(tmp_path, name):
    clause, entries = FAULTS[name]
    run = judged_har(tmp_path, har(*entries))
    assert having(run, "fail") == {clause}
    (judged,) = (each for each in run.judgement.clauses if each.clause.id == clause)
    assert judged.case_ids == [f"{judged.clause.subject}[finding_1]"]


@pytest.mark.parametrize("name", INNOCENT)
def test_what_something_unseen_could_explain_is_no_finding(tmp_path, name):
    run = judged_har(tmp_path, har(*INNOCENT[name]))
    assert (breaches(run), run.judgement.outcome) == ([], "passed")


def test_a_clause_passes_only_in_its_own_situation_and_with_the_count(tmp_path):
    run = judged_har(tmp_path, har(*HISTORY), ends=["station"])
    assert having(run, "pass") == {"AD-5.1-3"}
    reasons = {each.clause.id: each.reason for each in run.judgement.clauses}
    assert reasons["AD-5.1-3"] == "held 2 times, for an accepted write"
    assert reasons["AD-5.1-14"].startswith("not observed: it takes a write that expected another")
    run = judged_har(tmp_path, har(*HISTORY, ANN.put(0, THREE, conflict(2, TWO))), ends=["station"])
    assert having(run, "pass") == {"AD-5.1-3", "AD-5.1-14", "AD-5.2-1", "AD-5.2-3"}


def test_a_breach_that_may_be_another_clauses_keeps_that_from_passing(tmp_path):
    entries = [*HISTORY, ANN.put(0, THREE, conflict(2, TWO)), ANN.put(9, ANN.seal(), entry(7, ONE))]
    run = judged_har(tmp_path, har(*entries))
    assert having(run, "fail") == {"AD-5.1-3"}
    assert "AD-5.1-14" in having(run, "untested")


def test_the_edition_follows_from_the_traffic_and_may_not_change(tmp_path):
    later = empty_queue("acknowledgement_token")
    run = judged_har(tmp_path, har(*HISTORY, later))
    assert (run.edition, run.judgement.outcome) == ("2026-10", "passed")
    run = judged_har(tmp_path, har(*HISTORY, later, empty_queue("ack_token")))
    assert (run.judgement.outcome, breaches(run)) == ("incomplete", [])
    assert run.stopped.startswith("the Station mixes editions")


def test_a_breach_of_one_edition_waits_until_that_is_known(tmp_path):
    stale = refusal(409, "revision_stale", continuation_cursor="another")
    lagging = ANN.asks("GET", Op.SUBSCRIBE, "/_arkret/self/account/subscribe?after=mine", stale)
    assert having(judged_har(tmp_path, har(lagging)), "fail") == set()
    run = judged_har(tmp_path, har(lagging, empty_queue("acknowledgement_token")))
    assert having(run, "fail") == {"CS-12.3.2-2"}


def test_a_fault_of_our_own_costs_one_exchange_and_shows_none_of_it(tmp_path, monkeypatch):
    usual = StationHearing.answered

    def faulty(self, request, response, moment):
        if request.op is Op.GET:
            raise KeyError("something private")
        usual(self, request, response, moment)

    monkeypatch.setattr(StationHearing, "answered", faulty)
    run = judged_har(tmp_path, har(HISTORY[0], ANN.get(entry(1, ONE)), HISTORY[1]))
    assert (run.watching.judged, run.watching.missed) == (2, {Miss.FAULT: 1})
    assert "KeyError" in run.watching.remarks[0]
    assert "private" not in run.watching.remarks[0]


PRIVATE = (
    "pin of the safe",
    "48151623",
    "diagnosis",
    "friend.example",
    "hunter2hunter2",
    "s3cr3t-gateway-key",
)


def private_traffic():
    secret = {
        "diagnosis": "pin of the safe",
        "number": 48151623,
        "did": "did:web:friend.example",
        "body": ["pin of the safe"],
    }
    changed = ANN.get(entry(1, secret | {"diagnosis": "echo " + ANN.grant}))
    changed["request"]["url"] += "?access_token=hunter2hunter2"
    changed["request"]["headers"].append({"name": "X-Key", "value": "s3cr3t-gateway-key"})
    encoded = ONE | {"ciphertext": b64u(json.dumps(secret).encode()), "diagnosis": 1}
    return har(ANN.put(0, secret), changed, ANN.put(1, encoded), ANN.get(entry(2, "diagnosis")))


@pytest.mark.parametrize("flags", [(), ("--show-content",)], ids=["masked", "shown"])
def test_credentials_never_reach_a_report_and_content_only_if_asked(cli, tmp_path, flags):
    (tmp_path / "real.har").write_text(json.dumps(private_traffic()))
    run = cli("watch", "--har", "real.har", *flags)
    assert (run.code, run.having("fail")) == (1, {"AD-1-3", "AD-3-1"})
    written = run.output + "".join(f.read_text() for f in (tmp_path / "reports").iterdir())
    found = {each for each in (*PRIVATE, ANN.grant) if each in written}
    assert found == (set(PRIVATE[:4]) if flags else set())
    assert (base64.b64encode(b'{"diagnosis"').decode() in written) == bool(flags)
    assert KEY in written
