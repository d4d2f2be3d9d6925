"""What the model, the audit and the races add to a run. `selftest` tries their mutants."""

import json

from aiohttp import web

from support.harness import SERVE, editing, fake_server, forward, problem, write


def test_a_case_fails_a_clause_that_it_is_not_about(cli):
    run = cli("run", "roster_entries", "--mutant", "refusal_carries_head")
    assert (run.code, run.having("fail")) == (1, {"CS-1-3"})
    assert run.verdicts["CS-8.1-4"] == "pass"
    assert "shown to one who left" in run.output


def test_a_list_is_not_blamed_for_a_loss_that_a_get_shows_too(cli):
    run = cli("run", "stranger_writes[holders_event]", "--mutant", "delete_forgets_account")
    assert (run.code, run.having("fail")) == (1, {"AD-1-3", "AD-5.1-3"})


def test_a_list_is_blamed_where_a_get_knows_better(cli, station):
    emptied = editing(station, "/account_data", lambda body: body.update(account_data_entries=[]))
    with emptied as url:
        assert cli("run", "stale_write", "--url", url).having("fail") == {"AD-5.5-11"}


def test_a_list_that_shows_another_value_is_blamed_though_the_get_shows_none(cli, station):
    listed = []

    async def handler(request):
        response = await forward(request, station)
        body = json.loads(response.body) if "/account_data" in request.path else {}
        if entries := body.get("account_data_entries"):
            entries[0]["content"]["ciphertext"] = entries[0]["content"]["ciphertext"][::-1]
            listed.append(entries[0])
            return web.json_response(body)
        if listed and body.get("account_data_key") == listed[0]["account_data_key"]:
            known = {"account_data_key": body["account_data_key"]}
            return problem(404, "not_found", current_revision=body["revision"], **known)
        return response

    with fake_server(handler) as url:
        assert "AD-5.5-11" in cli("run", "stale_write", "--url", url).having("fail")


def test_a_row_of_the_stations_is_not_held_to_the_clause_that_leaves_it_out(cli):
    run = cli("run", "station_row_removal", "--mutant", "stale_delete_clears_value")
    assert run.having("fail") == {"AD-5.1-10"}


def test_no_case_waits_for_a_wake(cli):
    cases = ("conflict_is_silent", "expired_intent", "approval_notification", "*_race_*")
    run = cli("run", *cases, "--variation", "never_wakes", "--timeout", 20)
    assert run.code == 0, run.output


def test_a_kill_is_tried_where_the_server_was_started_and_gates_nowhere_else(cli, station):
    assert cli("run", "upheavals[kill]", "--start", SERVE).case_verdicts == {
        "upheavals[kill]": "pass"
    }
    assert cli("run", "upheavals[kill]", "--url", station).code == 3


def test_an_audit_leaves_out_what_the_station_does_not_serve(cli, station):
    async def handler(request):
        if request.path.endswith(("/subscribe", "/device_messages")):
            return problem(404, "unrecognized_endpoint")
        return await forward(request, station)

    with fake_server(handler) as url:
        assert cli("run", "stale_write", "--url", url).code == 0


def test_an_audit_that_gets_a_server_error_passes_nothing(cli, station):
    async def handler(request):
        is_list = request.path.endswith("/account_data")
        return web.Response(status=500) if is_list else await forward(request, station)

    with fake_server(handler) as url:
        run = cli("run", "stale_write", "--url", url)
    assert (run.code, run.having("pass")) == (3, set())
    assert "the audit got 500" in run.output


def test_awkward_data_may_be_refused(cli):
    run = cli("run", "awkward_*", "upheavals[access]", "--variation", "refuses_awkward_data")
    assert (run.code, run.having("warn")) == (0, set()), run.output


def test_steps_reach_realms_and_other_accounts(cli, tmp_path):
    steps = [
        {"do": "realm", "name": "club"},
        {"do": "circle", "of": "club", "name": "board"},
        {"do": "join", "of": "club", "device": "bob.phone"},
        {"do": "post", "of": "board", "odd": True},
    ]
    case = {"id": "mine", "scenario": "steps", "steps": steps}
    write(tmp_path, "spec/vectors/v.json", {"id": "v", "name": "v", "cases": [case]})
    assert cli("run", "mine", "--spec", "spec").code == 0
    run = cli("run", "mine", "--spec", "spec", "--mutant", "refusal_carries_head")
    assert (run.code, run.having("fail")) == (1, {"CS-1-3"})
