"""Private CAs and client certificates, and what is said when they are missing."""

import pytest

from support.certificates import Authority
from support.harness import write
from support.proxies import Proxy


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


def assert_stopped_with(run, *words):
    assert (run.code, set(run.verdicts.values())) == (3, {"error"})
    for word in words:
        assert word in run.report["stopped"]
        assert word in run.output


def test_without_the_private_ca_the_option_is_named(cli, station, authority, tmp_path):
    other = Authority(tmp_path, "other")
    with Proxy().before(station, authority.server_context()) as url:
        assert_stopped_with(cli("run", "stale_write", "--url", url), "private CA", "--ca-file")
        wrong = cli("run", "stale_write", "--url", url, "--ca-file", other.file)
        assert_stopped_with(wrong, "--ca-file lacks its authority")
        doctor = cli("doctor", "--url", url)
        assert (doctor.code, "problem  TLS" in doctor.output) == (3, True)
        assert "--ca-file" in doctor.output
        doctor = cli("doctor", "--url", url, STATIONCHECK_CA_FILE=str(authority.file))
        assert (doctor.code, "with a trusted certificate" in doctor.output) == (0, True)


@pytest.mark.parametrize(
    ("how", "cause"), [({"days": -1}, "has expired"), ({"address": "127.0.0.9"}, "mismatch")]
)
def test_a_private_ca_excuses_no_bad_certificate(cli, station, authority, how, cause):
    with Proxy().before(station, authority.server_context(**how)) as url:
        run = cli("run", "stale_write", "--url", url, "--ca-file", authority.file)
    assert_stopped_with(run, cause)


def test_the_wrong_scheme_is_named(cli, station, authority):
    run = cli("run", "stale_write", "--url", station.replace("http", "https"))
    assert_stopped_with(run, "http://?")
    with Proxy().before(station, authority.server_context()) as url:
        run = cli("run", "stale_write", "--url", url.replace("https", "http"))
    assert_stopped_with(run, "https://?")


def test_a_ca_file_as_windows_saves_it(cli, station, authority, tmp_path):
    saved = b"\xef\xbb\xbf" + authority.file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    with Proxy().before(station, authority.server_context()) as url:
        run = cli("run", "first_write", "--url", url, "--ca-file", write(tmp_path, "w.pem", saved))
    assert run.code == 0


def test_client_certificates(cli, station, authority, tmp_path):
    certificate, key = authority.issue("client")
    both = write(tmp_path, "both.pem", certificate.read_bytes() + key.read_bytes())
    locked, locked_key = authority.issue("locked", password="open sesame")
    foreign, foreign_key = Authority(tmp_path, "other").issue("foreign")
    with Proxy().before(station, authority.server_context(demands_certificate=True)) as url:
        run = ("run", "first_write", "--url", url, "--ca-file", authority.file)
        assert_stopped_with(cli(*run), "give --client-cert")
        refused = cli(*run, "--client-cert", foreign, "--client-key", foreign_key)
        assert_stopped_with(refused, "issuer of --client-cert")
        assert cli(*run, "--client-cert", certificate, "--client-key", key).code == 0
        assert cli(*run, "--client-cert", both).code == 0
        unlocked = cli(
            *run,
            *("--client-cert", locked, "--client-key", locked_key),
            STATIONCHECK_CLIENT_KEY_PASSWORD="open sesame",
        )
        assert unlocked.code == 0


def test_files_that_cannot_be_used_are_exit_2(cli, authority, tmp_path):
    certificate, key = authority.issue("client")
    locked, locked_key = authority.issue("locked", password="open sesame")
    _, other_key = authority.issue("another")
    for arguments, message in (
        (("--ca-file", "absent.pem"), "absent.pem does not"),
        (("--ca-file", key), "holds no PEM certificate"),
        (("--client-cert", certificate), "--client-key"),
        (("--client-key", key), "give --client-cert"),
        (("--client-cert", certificate, "--client-key", other_key), "is not the key of"),
        (("--client-cert", locked, "--client-key", locked_key), "CLIENT_KEY_PASSWORD"),
        (("--client-cert", certificate, f"--client-key={key.read_text()}"), "its value does not"),
    ):
        run = cli("run", "--url", "https://127.0.0.1:1", *arguments)
        assert (run.code, message in run.output) == (2, True), run.output
        assert "PRIVATE KEY" not in run.output
