"""What a started server prints: its bounds, and the secrets of its environment."""

import shlex
import signal
import sys

import pytest

from stationcheck.engine.redaction.setting_secrets import secrets_in
from stationcheck.engine.settings import Settings, Start
from stationcheck.engine.verdicts.records import MARK
from support.harness import in_background, wait_until, write

SECRETS = {
    "DATABASE_URL": "postgres://app:Xk29%21mqPz@db.internal/app",
    "API_SECRET_KEY": "c2VjcmV0LWtleS0wMDE",
}
PRINTS_THEM = 'echo "to $DATABASE_URL with $API_SECRET_KEY in $PWD" >&2; exit 1'
PEM = (
    "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIJ1hsZ3v\nVpguoRK9JLsLMREScVpezJ7A\n-----END"
)


def scrubbed(monkeypatch, variables, text, command="serve"):
    monkeypatch.setattr("os.environ", variables)
    settings = Settings(0, url="http://127.0.0.1:1", start=Start(command, None))
    return secrets_in(settings).scrub(text, len(text))


@pytest.mark.parametrize(
    "target",
    [("first_write", "--start"), ("--suite", "client", "saved_cursor", "--client")],
    ids=["server", "driver"],
)
def test_secrets_of_the_environment_reach_no_file_and_no_terminal(cli, tmp_path, target):
    run = cli("run", *target, PRINTS_THEM, **SECRETS)
    written = run.output + "".join(file.read_text() for file in tmp_path.glob("reports/*"))
    assert f"to postgres://app:{MARK}@db.internal/app with {MARK} in {tmp_path}" in written
    assert ("Xk29" in written, "c2VjcmV0" in written) == (False, False)


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("MYSQL_PWD", "swordfish", "swordfish"),
        ("DB_PASS", "482913", "482913"),
        ("SECRET_KEY_BASE", "9f86d081884c7d65", "9f86d081884c7d65"),
        ("npm_config__authToken", "npm_a1b2c3d4", "npm_a1b2c3d4"),
        ("AUTH_HEADER", "Bearer a1b2c3d4", "a1b2c3d4"),
        ("SIGNING_KEY", PEM, "VpguoRK9JLsLMREScVpezJ7A"),
        ("REDIS_URL", "redis://:p%40ssw0rd@cache", "p@ssw0rd"),
        ("BROKERS", "amqp://a:first-1@one,amqp://a:other-2@two", "other-2"),
        ("SENTRY_DSN", "https://0123456789abcdef@sentry.example/1", "0123456789abcdef"),
        ("SLACK_WEBHOOK_URL", "https://hooks.example/T0/B0/x7Yq2LmN8pQr5StU", "x7Yq2LmN8pQr5StU"),
        ("DSN", "host=db password='two words1' user=app", "two words1"),
        ("JDBC", "jdbc:postgresql://db/app?user=app&password=a1b2c3", "a1b2c3"),
        ("JAVA_OPTS", "-Xmx1g -Ddb.password=a1b2c3", "a1b2c3"),
        ("APP_CONFIG", '{"db": {"password": "a1b2c3"}}', "a1b2c3"),
        ("API_KEY", "caf\udce9-12345", "caf\ufffd-12345"),
    ],
)
def test_a_variables_name_or_form_shows_its_secret(monkeypatch, name, value, secret):
    assert scrubbed(monkeypatch, {name: value}, f"<{secret}>") == f"<{MARK}>"


def test_a_variable_that_the_command_gives_as_a_password_is_one(monkeypatch):
    assert scrubbed(monkeypatch, {"P": "a1b2c3"}, "a1b2c3", 'serve --password "$P"') == MARK


def test_harmless_variables_garble_nothing(monkeypatch, tmp_path):
    harmless = {
        "PWD": "/home/someone/project",
        "OLDPWD": "/home/someone/elsewhere",
        "SSH_AUTH_SOCK": "/run/agent.1234",
        "GIT_AUTHOR_NAME": "Some Author",
        "TOKENIZERS_PARALLELISM": "parallel",
        "KEYCLOAK_REALM": "production",
        "NODE_ENV": "development",
        "USE_AUTH": "true",
        "REQUIRE_TOKEN": "1",
        "TOKEN_LIFETIME": "3600",
        "AUTH_METHOD": "scram-sha-256",
        "TOKEN_URL": "https://id.example/token",
        "STATION_PUBLIC_KEY": "z6MkhaXgBZDvotDkL5257f",
        "TLS_KEY": str(write(tmp_path, "key.pem", "")),
        "DATABASE_URL": "postgres://app@db.internal:5432/app",
    }
    log = "\n".join(f"{name}={value}" for name, value in harmless.items())
    assert scrubbed(monkeypatch, harmless, log) == log


def test_a_password_that_is_a_word_is_left_inside_other_words(monkeypatch):
    log = r"untested latest; password=test pw%3Atest \ntest"
    kept = rf"untested latest; password={MARK} pw%3A{MARK} \n{MARK}"
    assert scrubbed(monkeypatch, {"DB_PASSWORD": "test"}, log) == kept


def test_a_password_in_a_url_is_known_by_its_place(monkeypatch):
    no_password = '{"url":"http://host:8448","mail":"me@example.net"}'
    assert scrubbed(monkeypatch, {}, f"db://me:x@db {no_password}") == (
        f"db://me:{MARK}@db {no_password}"
    )


def test_a_flood_fills_no_disk_and_its_end_is_kept(cli):
    flood = "for i in range(40 * 1024): print('x' * 1023)\nprint('last words')"
    no_file_over_24_mib = ["sh", "-c", 'ulimit -f 49152; exec "$@"', "sh"]
    command = f"{shlex.join([sys.executable, '-c', flood])}; exit 1"
    run = cli("run", "first_write", "--start", command, under=no_file_over_24_mib)
    first, *middle, last, _ending = run.text("server.log").splitlines()
    assert (first, last) == ("[stationcheck] only the last 16 MiB are kept", "last words")
    assert (len(middle), set(middle)) == (16 * 1024 - 1, {"x" * 1023})


def test_a_server_may_print_as_it_cleans_up_after_we_were_killed(tmp_path):
    clean_up = "echo one; sleep 0.2; echo two; sleep 0.2; echo three; touch cleaned; exit"
    command = f"trap '{clean_up}' TERM; sleep 600 & sleep 1; touch started; wait"
    with in_background(tmp_path, "run", "first_write", "--start", command) as runner:
        wait_until((tmp_path / "started").exists)
        runner.send_signal(signal.SIGKILL)
    assert wait_until((tmp_path / "cleaned").exists)
