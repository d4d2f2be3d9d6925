"""What the user's settings add to a connection: trust, a client certificate and headers."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn, Self

from yarl import URL

from stationcheck.engine.settings import Settings, variable_of
from stationcheck.errors import UsageError

Origin = tuple[str, str | None, int | None]


def origin_of(url: URL) -> Origin:
    return url.scheme, url.raw_host and url.raw_host.lower(), url.port


@dataclass(frozen=True)
class Transport:
    tls: ssl.SSLContext | None = None
    """Without one, the system's authorities are trusted."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    origin: Origin | None = None
    """The only one that gets the headers."""
    has_ca: bool = False
    has_certificate: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Self:
        has_ca, has_certificate = bool(settings.ca_file), bool(settings.client_cert)
        tls = _tls_context(settings) if has_ca or has_certificate else None
        origin = origin_of(URL(settings.url, encoded=True)) if settings.url else None
        return cls(tls, settings.headers, origin, has_ca, has_certificate)

    def headers_for(self, origin: Origin) -> Mapping[str, str]:
        return self.headers if origin == self.origin else {}

    def tls_or_default(self) -> ssl.SSLContext:
        return self.tls or ssl.create_default_context()


def _tls_context(settings: Settings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])  # as aiohttp's own context does
    if settings.ca_file:
        # Python 3.13 began to refuse the casual CAs that test set-ups make, and curl accepts.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(settings.ca_file)
        except OSError:
            raise UsageError(f"--ca-file: {settings.ca_file} holds no PEM certificate.") from None
    if settings.client_cert:
        key = settings.client_key or settings.client_cert
        password_variable = variable_of("client_key_password")

        def no_password() -> NoReturn:  # OpenSSL would prompt for one
            raise UsageError(f"{key} is encrypted. Set {password_variable}.")

        try:
            password = settings.client_key_password or no_password
            context.load_cert_chain(settings.client_cert, key, password)
        except (OSError, ValueError) as error:
            if getattr(error, "reason", None) == "KEY_VALUES_MISMATCH":
                raise UsageError(f"{key} is not the key of {settings.client_cert}.") from None
            doubt = f" Is {password_variable} right?" if settings.client_key_password else ""
            raise UsageError(
                f"{settings.client_cert} and its key cannot be read. --client-cert takes a PEM "
                f"certificate, with its key in the same file or in --client-key.{doubt}"
            ) from None
    return context
