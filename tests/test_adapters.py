"""Python adapters, and what the runner makes of an adapter's mistakes."""

import textwrap

import pytest

from harness import CHECKOUT, serving, write

MANUAL = (CHECKOUT / "docs/adapters.md").read_text(encoding="utf-8")
EXAMPLE = MANUAL.split("```python")[1].split("```")[0]


def adapter_with(folder, methods):
    source = f"{EXAMPLE}\n\nclass Mine(Adapter):\n{textwrap.indent(methods, '    ')}\n"
    return f"{write(folder, 'mine.py', source)}:Mine"


@pytest.mark.parametrize("name", ["adapter.py:Adapter", "adapter:Adapter"])
def test_the_manuals_adapter_passes_without_hooks(cli, station, tmp_path, name):
    write(tmp_path, "adapter.py", EXAMPLE)
    run = cli("run", "cas_convergence", "--url", station, "--adapter", name, "--without", "gc")
    assert (run.code, run.having("untested")) == (0, {"AD-5.1-5"})


def test_a_missing_hook_is_untested_and_named(cli, station, tmp_path):
    run = cli("run", "AD-5.3-*", "--url", station, "--adapter", adapter_with(tmp_path, "pass"))
    assert (run.code, run.having("fail")) == (3, set())
    assert run.verdicts["AD-5.3-2"] == "untested"
    assert "no gc hook; add it, or run --without gc" in run.output
    assert "no restart hook" in run.output


def test_methods_may_be_async(cli, station, tmp_path):
    methods = "async def create_device(self, **given):\n    return super().create_device(**given)"
    run = cli("run", "stale_write", "--url", station, "--adapter", adapter_with(tmp_path, methods))
    assert run.code == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise KeyError('no user')", "it raised KeyError: 'no user'"),
        ("raise SystemExit(0)", "it raised SystemExit"),
        ("__import__('time').sleep(3600)", "waiting for the adapter call create_device"),
        ("raise ValueError({'signing_key': 'private!'})", "it raised ValueError"),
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
    run = cli("run", "stale_write", "--url", station, "--adapter", adapter, "--timeout", 3)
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
    ("signature", "awaited"),
    [
        ("def __init__(self, url)", "the adapter Mine(url)"),
        ("async def capabilities(self)", "the adapter call capabilities"),
    ],
)
def test_code_that_blocks_is_cut_off_by_the_deadline(cli, station, tmp_path, signature, awaited):
    adapter = adapter_with(tmp_path, f"{signature}:\n    __import__('time').sleep(3600)")
    run = cli("run", "first_write", "--url", station, "--adapter", adapter, "--timeout", 1)
    assert run.report["stopped"] == f"timed out after 1 s, waiting for {awaited}"
