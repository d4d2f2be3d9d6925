"""Python adapters, and what the runner makes of an adapter's mistakes."""

import textwrap

import pytest

from support.harness import SERVE, serving, write

EXAMPLE = """
from stationcheck.adapter import post_json

class Adapter:
    def __init__(self, url):
        self.control = url + "/_conformance/v1/"

    def capabilities(self):
        return post_json(self.control + "capabilities/get", {}) | {"hooks": []}

    def create_device(self, **given):
        return post_json(self.control + "devices/create", given)
"""


def adapter_with(folder, methods):
    source = f"{EXAMPLE}\n\nclass Mine(Adapter):\n{textwrap.indent(methods, '    ')}\n"
    return f"{write(folder, 'mine.py', source)}:Mine"


@pytest.mark.parametrize("name", ["adapter.py:Adapter", "adapter:Adapter", "ours"])
def test_an_adapter_by_file_module_or_entry_point(cli, station, tmp_path, name):
    write(tmp_path, "adapter.py", EXAMPLE)
    write(tmp_path, "site/installed.py", EXAMPLE)
    write(tmp_path, "site/installed-1.dist-info/METADATA", "Name: installed\nVersion: 1\n")
    entry_point = "[stationcheck.adapters]\nours = installed:Adapter\n"
    write(tmp_path, "site/installed-1.dist-info/entry_points.txt", entry_point)
    arguments = ("stale_write", "AD-5.1-5", "--url", station, "--adapter", name, "--without", "gc")
    run = cli("run", *arguments, PYTHONPATH=str(tmp_path / "site"))
    assert (run.code, run.having("untested")) == (0, {"AD-5.1-5"})


def test_a_missing_hook_is_untested_and_named(cli, station, tmp_path):
    run = cli("run", "AD-5.3-*", "--url", station, "--adapter", adapter_with(tmp_path, "pass"))
    assert (run.code, run.having("fail")) == (3, set())
    assert run.verdicts["AD-5.3-2"] == "untested"
    assert "no gc hook; add it, or run --without gc" in run.output
    assert "no restart hook" in run.output


def test_methods_may_be_async(cli, station, tmp_path):
    methods = """
async def create_device(self, **given):
    return await __import__("asyncio").to_thread(super().create_device, **given)
"""
    run = cli("run", "stale_write", "--url", station, "--adapter", adapter_with(tmp_path, methods))
    assert run.code == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise KeyError('no user')", "it raised KeyError: 'no user' (mine.py:"),
        ("post_json(self.control + 'absent', {})", "absent answered 404 (mine.py:"),
        ("return made | {'device_id': 'ak:device:7'}", 'It is "ak:device:7"'),
        ("raise SystemExit(0)", "it raised SystemExit"),
        ("__import__('time').sleep(3600)", "raise --adapter-timeout"),
        ("raise ValueError({'signing_key': 'private!'})", "it raised ValueError"),
        ("raise KeyboardInterrupt", "it raised KeyboardInterrupt"),
        ("raise __import__('asyncio').CancelledError", "it raised CancelledError"),
        ("raise StopIteration", "it raised StopIteration"),
        ("return None", "it returned None"),
        ("made['loop'] = made; return made", "its result is not JSON"),
        ("return 7", "unusable result"),
        ("return object()", "its result is not JSON"),
        ("return made | {'signing_key': 'private!'}", "unusable result: /signing_key"),
        ("return made | {'session': {'scheme': 'DPoP'}}", '"grant" is a required property'),
        ("return super().create_device()", "ignored the account_id"),
        ("return vars(self).setdefault('one', made)", "the same device_id twice"),
    ],
)
def test_an_adapters_mistake_is_an_error_that_names_the_call(cli, station, tmp_path, body, message):
    methods = "def create_device(self, **given):\n    made = super().create_device(**given)\n"
    adapter = adapter_with(tmp_path, f"{methods}    {body}")
    seconds = ("--adapter-timeout", 2 if "sleep" in body else 60)
    run = cli("run", "stale_write", "--url", station, "--adapter", adapter, *seconds)
    assert (run.code, set(run.verdicts.values())) == (3, {"error"})
    assert "create_device" in run.output
    assert message in run.output
    assert "private!" not in run.output


def test_a_reused_account_is_the_adapters_error(cli, station, tmp_path):
    methods = (
        "def create_device(self):\n    return vars(self).setdefault('a', super().create_device())"
    )
    run = cli(
        "run", "accounts_apart", "--url", station, "--adapter", adapter_with(tmp_path, methods)
    )
    assert (run.verdicts, "a used account" in run.output) == ({"AD-5.1-1": "error"}, True)


def test_requests_are_signed_with_the_time_that_the_adapter_gives(cli, station, tmp_path):
    methods = "def capabilities(self):\n    return {'hooks': [], 'now': '2020-01-01T00:00:00.000Z'}"
    run = cli("run", "first_write", "--url", station, "--adapter", adapter_with(tmp_path, methods))
    (evidence,) = run.report["cases"][0]["results"][0]["evidence"]
    assert run.verdicts["AD-5.1-2"] == "error"
    assert '"created_at":"2020-01-01T00:0' in evidence["request_body"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("other", "module:Class or file.py:Class"),
        ("contrl", "Did you mean control?"),
        ("absent.py:A", "no file absent.py"),
        ("absent:A", "ModuleNotFoundError"),
        ("broken.py:A", "SyntaxError"),
        ("json:Nothing", "no class Nothing"),
    ],
)
def test_an_adapter_that_cannot_be_loaded_is_exit_2(cli, station, tmp_path, name, message):
    write(tmp_path, "broken.py", "class A(")
    run = cli("run", "--url", station, "--adapter", name)
    assert (run.code, message in run.output) == (2, True)


def test_the_control_token_is_demanded_and_sent(cli):
    token = {"STATIONCHECK_CONTROL_TOKEN": "sesame"}
    with serving(**token) as url:
        assert cli("run", "first_write", "--url", url, **token).code == 0
        refused = cli("run", "first_write", "--url", url)
    assert (refused.code, "Set STATIONCHECK_CONTROL_TOKEN" in refused.output) == (3, True)


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("def __init__(self, url)", "time.sleep(3600)"),
        ("def start(self)", "time.sleep(3600)"),
        ("async def start(self)", "await asyncio.to_thread(time.sleep, 3600)"),
        ("async def capabilities(self)", "time.sleep(3600)"),
    ],
)
def test_code_that_blocks_is_cut_off_by_the_deadline(cli, station, tmp_path, signature, body):
    adapter = adapter_with(tmp_path, f"{signature}:\n    import asyncio, time\n    {body}")
    run = cli("run", "first_write", "--url", station, "--adapter", adapter, "--timeout", 1)
    name = signature.split("(")[0].split()[-1]
    assert (run.code, run.verdicts) == (3, {"AD-5.1-2": "error"})
    assert f"adapter call {name}: timed out after 1 s" in run.reason("AD-5.1-2")


@pytest.mark.parametrize("trouble", ["raise OSError('down')", "time.sleep(3600)", "return []"])
@pytest.mark.parametrize("kind", ["def", "async def"])
def test_one_bad_call_costs_only_its_own_cases(cli, station, tmp_path, kind, trouble):
    if kind == "async def":
        trouble = trouble.replace("time.sleep", "await asyncio.sleep")
    methods = f"""
def capabilities(self):
    return super().capabilities() | {{"hooks": ["gc"]}}

{kind} collect(self, **given):
    import asyncio, time
    {trouble}
"""
    arguments = (
        "--adapter",
        adapter_with(tmp_path, methods),
        "--adapter-timeout",
        2 if "sleep" in trouble else 60,
    )
    run = cli(
        "run", "recreate", "collected_tombstone", "race_after_gc", "--url", station, *arguments
    )
    errors = [case for case in run.report["cases"] if case["verdict"] != "pass"]
    assert (run.code, run.having("error")) == (3, {"AD-5.1-5"})
    assert [case["id"] for case in errors] == ["collected_tombstone", "race_after_gc"]
    assert all("adapter call collect" in case["results"][0]["reason"] for case in errors)


def test_provisioning_does_not_count_towards_the_cases_deadline(cli, station, tmp_path):
    methods = """
def create_device(self, **given):
    __import__("time").sleep(2.5)
    return super().create_device(**given)
"""
    run = ("run", "first_write", "--url", station, "--adapter", adapter_with(tmp_path, methods))
    assert cli(*run, "--timeout", 2, "--adapter-timeout", 30).code == 0
    assert cli(*run, "--timeout", 30, "--adapter-timeout", 1).code == 3


STEPS = """
def start(self):
    print("start", file=open("steps", "a"), flush=True)
    return {"FROM_ADAPTER": "server"}

async def stop(self):
    print("stop", file=open("steps", "a"), flush=True)
"""


@pytest.mark.parametrize(("server", "code"), [(SERVE, 0), ("false", 3)])
def test_start_and_stop_enclose_the_started_server(cli, tmp_path, server, code):
    command = f"echo $FROM_ADAPTER >> steps; {server}"
    run = cli("run", "first_write", "--start", command, "--adapter", adapter_with(tmp_path, STEPS))
    assert (run.code, (tmp_path / "steps").read_text()) == (code, "start\nserver\nstop\n")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def stop(self): raise OSError('stuck')", "adapter call stop: it raised OSError: stuck"),
        ("def start(self): return {'PORT': 1}", "adapter call start: it must return None"),
    ],
)
def test_a_step_that_fails_keeps_the_run_from_passing(cli, station, tmp_path, method, message):
    run = cli("run", "first_write", "--url", station, "--adapter", adapter_with(tmp_path, method))
    assert (run.code, message in run.report["stopped"]) == (3, True)


def test_options_come_as_keywords_and_stay_secret(cli, station, tmp_path):
    methods = """
def __init__(self, url, *, headers, tenant, admin_token="", retries=0):
    raise ValueError([headers, tenant, admin_token, retries])
"""
    write(tmp_path, "stationcheck.toml", "[adapter_options]\nretries = 3\ntenant = 'file'")
    run = ("run", "first_write", "--url", station, "--adapter", adapter_with(tmp_path, methods))
    given = cli(
        *(*run, "--adapter-option", "Tenant=a=b", "--header", "X-A: 1"),
        STATIONCHECK_ADAPTER_OPTION_ADMIN_TOKEN="pw1",
    )
    assert "[{'X-A': '1'}, 'a=b', '[redacted]', 3]" in given.report["stopped"]
    misspelt = cli(*run, "--adapter-option", "admin_tokn=x")
    assert (misspelt.code, "Did you mean admin_token?" in misspelt.output) == (2, True)
    lacking = cli(*run, "--no-config")
    assert (lacking.code, "STATIONCHECK_ADAPTER_OPTION_TENANT" in lacking.output) == (2, True)


def test_threads_that_an_adapter_leaves_do_not_keep_the_command_alive(cli, station, tmp_path):
    methods = """
import concurrent.futures, threading, time
threading.Thread(target=time.sleep, args=(3600,)).start()
concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 3600)
"""
    run = cli("run", "first_write", "--url", station, "--adapter", adapter_with(tmp_path, methods))
    assert (run.code, "Report: " in run.output) == (0, True)
