"""Flags, variables and stationcheck.toml."""

import json
import re
import tomllib

import pytest

from stationcheck.configuration.merged import Configuration
from stationcheck.configuration.table import SETTINGS, TABLES
from stationcheck.errors import UsageError
from support.harness import CHECKOUT, fake_server, forward, old_report, problem, write

MANUAL = (CHECKOUT / "docs/settings.md").read_text(encoding="utf-8")
CLEAN = 'url = "http://127.0.0.1:1"\nadapter_timeout = 5\n\n[headers]\nX-Tenant = "a"\n'


@pytest.fixture
def configured(tmp_path, monkeypatch):
    def load(file=None, variables=None, **flags):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("os.environ", variables or {})
        if file is not None:
            write(tmp_path, "stationcheck.toml", file)
        configuration = Configuration(flags)
        configuration.load_suite()
        return configuration.settings()

    return load


def test_flags_win_over_variables_and_those_over_the_file(configured):
    settings = configured(
        'url = "http://file"\njobs = 1\nseed = 1\ntimeout = 1\n[headers]\nA = "1"\nB = "1"\nC = 1',
        {"STATIONCHECK_JOBS": "2", "STATIONCHECK_SEED": "2", "STATIONCHECK_HEADER_A": "2"}
        | {"STATIONCHECK_HEADER_B": "2"},
        seed="3",
        headers=("a: 3",),
    )
    assert (settings.seed, settings.jobs, settings.timeout) == (3, 2, 1)
    assert settings.headers == {"A": "3", "B": "2", "C": "1"}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n# ours\n" + CLEAN.rstrip(),
        CLEAN.replace("url", "URL").replace("headers", "Headers").replace("X-T", "x-t"),
        CLEAN.replace("adapter_timeout = 5", 'adapter-timeout = "5"').replace(':1"', ':1/ "'),
    ],
)
def test_a_file_as_people_save_it_means_the_same(configured, saved):
    assert configured(saved, seed="1") == configured(CLEAN, seed="1")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("\n# ca_fil = 1\nca_fil = 'x'", "toml:3: ca_fil is no setting. Did you mean ca_file?"),
        ("\n[header]\nA = 'b'", "toml:2: header is no setting. Did you mean headers?"),
        ("base_url = 'x'", "Did you mean"),
        ("token = 'hush'", "Did you mean control_token?"),
        ("[tool.stationcheck]\nurl = 'x'", "at the top of the file"),
        ("control_token = '${hush}'", "toml:1: control_token holds ${...}, which is not expanded"),
        ("zzz = 1", "There are url, base_path"),
        ("[stationcheck]\nurl = 'x'", "at the top of the file"),
        ("[headers]\nA = 'b'\nurl = 'hush'", "toml:3: url is a setting, so it must stand above"),
        ("[adapter_options]\nurl = 'hush'", "toml:2: url is"),
        ("url = 'http://a'\nURL = 'http://b'", "toml:2: URL is set twice"),
        ("jobs = 1\nurl = hush", "toml:2:7: not valid TOML"),
        ("jobs = true", "toml:1: jobs must be a whole number from 1 to 256"),
        ("timeout = inf", "timeout must be a number of seconds"),
        ("url = 8448", "url must be text"),
        ("url = ''", "url is empty"),
        ("select = []", "select is empty"),
        ("url = 'http://me:hush@a'", "cannot hold credentials"),
        ("url = 'http://a'\nbase_path = '/a?hush'", "toml:2: base_path must be a path"),
        ("url = 'http://a'\nheaders = ['A: hush']", "headers must be a table"),
        ('url = "http://a"\n[headers]\nA = "hush\\r\\nB: c"', "toml:3: A must be printable ASCII"),
        ("url = 'http://a'\nheaders = {Host = 'hush'}", "toml:2: Host cannot be set"),
        ("adapter = 'a.py:A'", "adapter is about your own server: give --url"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * (2**20 + 1), "larger than the limit"),
        ("jobs = 1\n".encode("utf-16"), "toml:1:1: not UTF-8"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_fault_in_the_file_is_named_with_its_line_and_without_its_value(
    configured, file, message
):
    with pytest.raises(UsageError, match=re.escape(message)) as raised:
        configured(file)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("ULR", "URL"),
        ("URI", "URL"),
        ("CAFILE", "CA_FILE"),
        ("CONTROL_TOKN", "CONTROL_TOKEN"),
        ("TOKEN", "CONTROL_TOKEN"),
        ("BASE_URL", "URL"),
        ("HEADERS_X_KEY", "HEADER_X_KEY"),
        ("HEADERS", "HEADER_NAME"),
    ],
)
def test_a_misspelt_variable_is_an_error(configured, name, nearest):
    with pytest.raises(UsageError, match=rf"Did you mean STATIONCHECK_{nearest}\?"):
        configured(variables={f"STATIONCHECK_{name}": "x"})


@pytest.mark.parametrize("name", ["VERSION", "BIN", "STATE_DIR"])
def test_a_scripts_own_variable_is_only_remarked_on(configured, name):
    (remark,) = configured(variables={f"STATIONCHECK_{name}": "1"}).sources
    assert remark == f"STATIONCHECK_{name} is no setting, and is ignored."


def test_paths_start_from_the_files_folder(configured, tmp_path):
    write(tmp_path, "ci/ca.pem", "")
    write(tmp_path, "ci/own.toml", "start = 'serve'\nca_file = 'ca.pem'\nadapter = 'a.py:A'")
    settings = configured("not even TOML", config="ci/own.toml")
    folders = {settings.ca_file.parent, settings.start.folder, settings.adapter_folder}
    assert {folder.resolve() for folder in folders} == {tmp_path.resolve() / "ci"}


def test_the_manual_has_every_setting_and_a_sound_example(configured, tmp_path):
    assert [name for name in (*SETTINGS, *TABLES) if f"`{name}`" not in MANUAL] == []
    example = MANUAL.split("```toml")[1].split("```")[0]
    write(tmp_path, tomllib.loads(example)["ca_file"], "")
    assert configured(example).url == "https://station.internal:8443/tenants/test"


def test_a_run_from_the_file_alone(cli, station, tmp_path):
    write(tmp_path, "stationcheck.toml", f"url = '{station}'\nselect = ['first_write']\nseed = 7")
    run = cli("run")
    assert (run.code, run.report["target"]["url"], run.report["seed"]) == (0, station, 7)
    assert "Settings from stationcheck.toml" in run.output
    assert cli("run", "--mutant", "zero_recreates").report["target"]["embedded"]
    assert cli("run", "first_write", "--no-config").report["target"]["embedded"]


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        ((), {"STATIONCHECK_URL": ""}),
        ((), {"STATIONCHECK_START": " "}),
        ((), {"STATIONCHECK_ULR": "http://127.0.0.1:1"}),
        (("--config", "absent.toml"), {}),
        (("--url", "http://127.0.0.1:1", "--header", "Authorization: Basic hush"), {}),
        (("--url", "http://127.0.0.1:1", "--header", "hush"), {}),
    ],
)
def test_bad_settings_are_exit_2_and_leave_no_old_report(cli, tmp_path, arguments, variables):
    old = old_report(tmp_path)
    run = cli("run", *arguments, **variables)
    assert (run.code, old.exists(), "hush" in run.output) == (2, False, False)


def test_header_values_reach_no_output(cli, station):
    async def handler(request):
        if request.method != "PUT":
            return await forward(request, station)
        echoed = [request.headers[name] for name in ("X-Key", "X-Gate", "Cookie")]
        return problem(400, "param_invalid", detail=f"{echoed} {echoed[1].split()[1]}")

    with fake_server(handler) as url:
        run = cli(
            *("run", "first_write", "--url", url, "--header", "X-Key: hush1"),
            STATIONCHECK_HEADER_X_GATE="Bearer hush2hush2",
            STATIONCHECK_HEADER_COOKIE="a=hush3",
        )
    assert (run.code, "--header 'X-Key: [redacted]'" in run.output) == (1, True)
    assert "hush" not in run.output + json.dumps(run.report)
