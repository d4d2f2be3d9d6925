"""From a configuration to what `watch` needs."""

import ssl
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from stationcheck.configuration.merged import Configuration
from stationcheck.configuration.preparing import in_any_edition, known_failures
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.hosting.serving import listen
from stationcheck.engine.http.transport import Transport
from stationcheck.engine.settings import Settings
from stationcheck.errors import UsageError
from stationcheck.spec.editions import editions
from stationcheck.watch.judges import ENDS, STATION
from stationcheck.watch.relay import Relay
from stationcheck.watch.watcher import Options, Watcher

_OF_TLS = ("ca_file", "client_cert", "client_key", "client_key_password")


def watcher_of(configuration: Configuration, only: str | None, *, shows_content: bool) -> Watcher:
    overlay = configuration.checked().get("spec")
    suites = [load_suite(STATION, overlay, configuration.get("edition"))]
    if not suites[0].spec.edition_given_by:
        others = (name for name in editions() if name != suites[0].spec.edition.id)
        suites += [load_suite(STATION, overlay, name) for name in others]
    known, _ = in_any_edition(configuration, suites[0], lambda s: known_failures(configuration, s))
    options = Options(
        (only.lower(),) if only else ENDS,
        shows_content,
        configuration.get("strict", False),
        known and replace(known, exploring=True),
        configuration.get("label"),
    )
    return Watcher(suites, options)


def relay_of(
    configuration: Configuration, port: int, certificate: Path | None, key: Path | None
) -> Relay:
    if not (url := configuration.get("url")):
        raise UsageError("Give --url with your Station's URL, or --har with recordings.")
    if configuration.get("client_key") and not configuration.get("client_cert"):
        raise UsageError("A client key needs its certificate: give --client-cert.")
    if key and not certificate:
        raise UsageError("--tls-key needs its certificate: give --tls-cert.")
    settings = Settings(0, url=url, **{name: configuration.get(name) for name in _OF_TLS})
    to_server = Transport.of(settings).tls_or_default() if url.startswith("https:") else None
    to_clients = _served_tls(certificate, key) if certificate else None
    url += configuration.get("base_path", "")
    return Relay(listen("127.0.0.1", port), url, to_server, to_clients)


def _served_tls(certificate: Path, key: Path | None) -> ssl.SSLContext:
    def no_password() -> NoReturn:  # OpenSSL would prompt for one
        raise UsageError(f"{key or certificate} is encrypted, and --tls-key takes no password.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.set_alpn_protocols(["http/1.1"])
    try:
        context.load_cert_chain(certificate, key, no_password)
    except OSError:
        raise UsageError(
            f"{certificate} and its key cannot be read, or do not match. --tls-cert takes a PEM "
            "certificate, with its key in the same file or in --tls-key."
        ) from None
    return context
