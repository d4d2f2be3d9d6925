"""HAR files as their recorders write them."""

import base64
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from playwright.sync_api import sync_playwright

from stationcheck.arkret.protocol.dpop import make_proof
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import OPERATION_HEADER, Op, Verb
from stationcheck.watch.events import Miss
from support.client_world import SECRET
from support.harness import serving, with_case, write
from support.recordings import ENTRY, KEY, Person, entry, har, judged_har, pairs, refusal
from support.watching import breaches, having

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ANN, BOB = Person("ann"), Person("bob")
ONE, TWO = ANN.seal(1), ANN.seal(2)
GONE = refusal(404, "not_found", account_data_key=KEY, current_revision=0)
LOST_WRITES = har(ANN.put(0, ONE), ANN.put(1, TWO), ANN.get(GONE))
SUBSCRIBE = "/_arkret/self/account/subscribe?catchup=true"


def changed(document, change):
    document = deepcopy(document)
    for each in document["log"]["entries"]:
        change(each)
    return document


def in_base64(each):
    content = each["response"]["content"]
    content |= {"encoding": "base64", "text": base64.b64encode(content["text"].encode()).decode()}


def with_only_a_proof(each):
    proof = make_proof(SigningKey(SECRET), ANN.grant, {"htu": each["request"]["url"]})
    each["request"]["headers"][1:] = pairs({"dpop": proof})


def as_http2_and_packed(each):
    for header in (*each["request"]["headers"], *each["response"]["headers"]):
        header["name"] = header["name"].lower()
    each["request"]["headers"] += pairs({":authority": "station.example"})
    each["response"]["headers"] += pairs({"content-encoding": "br"})


@pytest.mark.parametrize("change", [in_base64, with_only_a_proof, as_http2_and_packed])
def test_a_fault_shows_however_it_was_recorded(tmp_path, change):
    assert having(judged_har(tmp_path, changed(LOST_WRITES, change)), "fail") == {"AD-5.1-4"}


def test_the_order_of_entries_and_the_files_form_mean_nothing(tmp_path):
    document = deepcopy(LOST_WRITES)
    document["log"]["entries"].reverse()
    saved = "\ufeff" + json.dumps(document, indent=1).replace("\n", "\r\n")
    assert having(judged_har(tmp_path, saved), "fail") == {"AD-5.1-4"}


@pytest.mark.parametrize(
    "grant", ["[redacted]", "Bearer <removed by the sanitizer>", "DPoP ACCESS_TOKEN_GOES_HERE"]
)
def test_a_placeholder_for_every_grant_does_not_make_one_session(tmp_path, grant):
    document = har(ANN.put(0, ONE), BOB.put(0, BOB.seal()), BOB.get(GONE))
    cleaned = changed(document, lambda each: each["request"]["headers"][1].update(value=grant))
    run = judged_har(tmp_path, cleaned)
    assert (breaches(run), run.judgement.outcome) == ([], "passed")


@pytest.mark.parametrize(
    "change",
    [
        lambda each: each.update(_fromCache="disk"),
        lambda each: each["response"].update(_fetchedViaServiceWorker=True),
        lambda each: each["response"]["content"].pop("text"),
        lambda each: each["response"]["content"].update(text='{"revision": 1, "con... (cut)'),
        lambda each: each["response"]["content"].update(text='{"revision": 1, "con'),
        lambda each: each["response"]["content"].update(text=json.dumps(entry(2, "[redacted]"))),
        lambda each: each["response"]["content"].update(text='{"revision": 2, "content": "Ã©"}'),
    ],
    ids=["cached", "service worker", "absent", "cut", "short", "redacted", "recoded"],
)
def test_an_answer_that_is_not_the_stations_own_is_counted_and_not_judged(tmp_path, change):
    change(doubtful := ANN.get(entry(1, ONE)))
    run = judged_har(tmp_path, har(ANN.put(0, ONE), ANN.put(1, TWO), doubtful))
    assert (breaches(run), sum(run.watching.missed.values())) == ([], 1)


def test_lines_that_are_no_frames_are_not_counted_as_such(tmp_path):
    frames = [{"kind": "checkpoint", "cursor": "ak:cursor:a"}, {"kind": "catchup_complete"}]
    stream = ANN.asks("GET", Op.SUBSCRIBE, SUBSCRIBE, frames)
    stream["response"]["content"] = {"text": json.dumps(frames * 9, indent=1)}
    run = judged_har(tmp_path, har(stream))
    assert (having(run, "fail"), run.watching.missed) == (set(), {Miss.GARBLED: 1})


def test_a_stream_that_is_cut_short_is_judged_up_to_its_last_whole_line(tmp_path):
    segment = {"snapshot_cursor": "ak:cursor:s", "channels": ["mail"], "completed_channels": []}
    frames = [{"kind": "delta", "cursor": "ak:cursor:a", "baseline": segment}, {"kind": "delta"}]
    stream = ANN.asks("GET", Op.SUBSCRIBE, SUBSCRIBE, frames)
    stream["response"]["content"] = {"text": stream["response"]["content"]["text"][:-6]}
    run = judged_har(tmp_path, har(stream))
    assert having(run, "fail") == {"CS-2.3-3"}
    assert not any("not JSON" in each or "WIRE-STREAM" in each for each in breaches(run))


def test_two_files_need_not_agree_on_the_time(cli, tmp_path):
    write(tmp_path, "a.har", har(ANN.put(0, ONE), ANN.put(1, TWO)))
    write(tmp_path, "b.har", har(ANN.get(GONE), ANN.get(GONE), ANN.get(entry(1, ONE))))
    run = cli("watch", "--har", "a.har", "b.har")
    assert (run.code, run.report["watching"]["judged"]) == (0, 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"log": {"entries": [\n}', "bad.har:2:1: not valid JSON"),
        ('{"entries": []}', "bad.har:1:1: not a HAR file"),
        (
            '{"log": {"entries": [\n\n  {"request": 1}]}}',
            "bad.har:3:4: an entry needs request.method",
        ),
        (
            json.dumps(har(ANN.get(GONE) | {"startedDateTime": "noon"})),
            "must be a time in ISO 8601",
        ),
    ],
    ids=["syntax", "no log", "no request", "no time"],
)
def test_a_file_that_cannot_be_read_is_named_with_its_line(cli, tmp_path, text, said):
    write(tmp_path, "bad.har", text)
    run = cli("watch", "--har", "bad.har")
    assert (run.code, said in run.output) == (2, True), run.output


def test_our_own_transcripts_are_judged_and_not_overwritten(cli, tmp_path):
    assert cli("run", "AD-5.2-3", "--mutant", "delete_conflict_lacks_entry").code == 1
    recorded = (tmp_path / "reports/report.har").read_bytes()
    run = cli("watch", "--har", "reports/report.har")
    assert (run.code, "Give another --out" in run.output) == (2, True)
    assert cli("watch", "--har", "reports/report.har", "--prot").code == 2
    assert (tmp_path / "reports/report.har").read_bytes() == recorded
    write(tmp_path, "kept.har", recorded)
    assert cli("watch", "--har", "kept.har").having("fail") == {"AD-5.2-3"}


def test_nothing_is_found_in_the_transcripts_of_a_whole_run(cli, whole_run):
    run = cli("watch", "--only", "station", "--har", whole_run.folder / "reports/report.har")
    assert (run.code, run.having("warn")) == (0, set()), run.output
    assert len(run.having("pass")) >= 50


FETCH = """async ([method, url, headers, body]) => {
    const answer = await fetch(url, {method, headers, body});
    return [answer.status, await answer.text()];
}"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.parametrize(
    ("mutant", "failed"), [((), set()), (("--mutant", "delete_conflict_lacks_entry"), {"AD-5.2-3"})]
)
def test_a_recording_of_real_chromium_is_judged(cli, tmp_path, mutant, failed):
    async def story(case):
        phone = await case.device()
        writes = [phone.prepare(verb, KEY, 0).request for verb in (Verb.PUT, Verb.DELETE)]
        return phone, case.wire.link, writes

    with serving(*mutant) as url, sync_playwright() as playwright:
        # Playwright's loop is running here, so the story gets a thread of its own.
        phone, link, writes = ThreadPoolExecutor(1).submit(with_case, url, story).result()
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        context = browser.new_context(record_har_path=tmp_path / "browser.har")
        page = context.new_page()
        page.goto(f"{url}/_arkret/describe")

        def fetch(method, op, path, body=None):
            proven = phone.session.headers(method, url + path.partition("?")[0], link.now_ms())
            headers = proven | {OPERATION_HEADER: op, "Content-Type": "application/json"}
            page.wait_for_timeout(600)  # more than its times can be out by
            return page.evaluate(FETCH, [method, url + path, headers, body])[0]

        assert [
            fetch("PUT", Op.REPLACE, ENTRY + KEY, writes[0].body.decode()),
            fetch("DELETE", Op.DELETE, ENTRY + KEY, writes[1].body.decode()),
            fetch("GET", Op.SUBSCRIBE, SUBSCRIBE),
        ] == [200, 409, 200]
        context.close()
    run = cli("watch", "--har", "browser.har")
    assert (run.code, run.having("fail")) == (int(bool(failed)), failed)
    assert {"AD-5.1-3", "AD-5.1-14", "AD-3-2", "CS-2.3-3"} <= run.having("pass")
    assert phone.session.token not in run.output + run.text("report.json")
