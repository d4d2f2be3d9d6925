"""Says why a connection failed, and which setting would fix it."""

import os
import re
import socket
import ssl

import aiohttp
from aiohttp.http_exceptions import LineTooLong
from yarl import URL

from stationcheck.engine.http.transport import Transport
from stationcheck.engine.verdicts.endings import Inconclusive, Unanswered

# OpenSSL's X509_V_ERR codes for a chain that ends in no trusted authority.
_UNTRUSTED = {2, 7, 18, 19, 20, 21}
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")
_OUR_CERTIFICATE_REFUSED = ("CERTIFICATE", "UNKNOWN_CA", "HANDSHAKE_FAILURE", "DECRYPT_ERROR")
NO_HTTP_1 = "stationcheck speaks HTTP/1.1: enable that too, or put a proxy in front."
# aiohttp quotes what it took for a status line. HTTP/2 opens with a SETTINGS or GOAWAY frame.
_HTTP_2_FRAME = re.compile(r"""b['"]\\x00(\\x..|\\?.){2}\\x0[47]\\x00\\x00\\x00\\x00\\x00""")

MOST_HEADER_BYTES = 2**16
MOST_HEADERS = 256


class Unreachable(Unanswered):
    """Nothing takes connections at the address."""


class TlsFailure(Unanswered):
    """Something does, but we do not trust it, or it us."""


def request_failure(
    method: str, url: URL, error: Exception, transport: Transport, *, ever_answered: bool
) -> Inconclusive:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return connection_failure(url, error.certificate_error, transport)
    if isinstance(error, aiohttp.ClientConnectorError):
        return connection_failure(url, error.os_error, transport)
    # TLS 1.3 refuses a client's certificate only after the handshake.
    if isinstance(error.__cause__, ssl.SSLError) and "ALERT" in str(error.__cause__.reason):
        return connection_failure(url, error.__cause__, transport)
    # The library's own words can quote headers, ours or the server's, cut anywhere.
    request = f"{method} {str(url).partition('?')[0]}"
    if _HTTP_2_FRAME.search(getattr(error, "message", None) or ""):
        return Inconclusive(f"the server answers {request} in HTTP/2. {NO_HTTP_1}")
    if excess := _excess(error):
        return Inconclusive(f"the answer to {request} has {excess}")
    if isinstance(error, aiohttp.ClientConnectionError):
        cause = f"the connection dropped before the answer to {request}"
    else:
        cause = f"the answer to {request} is cut short or is not well-formed HTTP"
    if ever_answered:
        return Inconclusive(cause)
    # Many TLS servers just hang up on a client that they do not like.
    is_tls = url.scheme == "https"
    advice = _certificate_advice(transport) if is_tls else "Should the URL start with https://?"
    return Inconclusive(f"{cause}. {advice}")


def _excess(error: BaseException | None) -> str | None:
    while error:
        if isinstance(error, LineTooLong):
            return f"a header of more than {MOST_HEADER_BYTES >> 10} KiB"
        if getattr(error, "message", None) == "Too many headers received":
            return f"more than {MOST_HEADERS} headers"
        error = error.__cause__
    return None


def connection_failure(url: URL, error: Exception, transport: Transport) -> Unanswered:
    origin = url.origin()
    if isinstance(error, ssl.SSLError):
        return TlsFailure(f"no TLS connection to {origin}: {_tls_cause(error, transport)}")
    if isinstance(error, socket.gaierror):
        return Unreachable(f"cannot connect to {origin}: the host name does not resolve")
    number = getattr(error, "errno", None)
    cause = os.strerror(number) if number and number > 0 else str(error) or "it hung up"
    return Unreachable(f"cannot connect to {origin}: {cause.lower()}")


def _certificate_advice(transport: Transport) -> str:
    if transport.has_certificate:
        return "Does it trust the issuer of --client-cert?"
    return "If it demands a client certificate, give --client-cert and --client-key."


def _tls_cause(error: ssl.SSLError, transport: Transport) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = f"its certificate is refused ({error.verify_message.rstrip('.')})."
        if error.verify_code not in _UNTRUSTED:
            return cause
        if transport.has_ca:
            return f"{cause} --ca-file lacks its authority, or it sends only part of its chain."
        return f"{cause} For a private CA, give its PEM file as --ca-file."
    reason = getattr(error, "reason", None) or "the handshake failed"
    if reason in _NOT_TLS:
        return "it does not speak TLS. Should the URL start with http://?"
    if "NO_APPLICATION_PROTOCOL" in reason or "no application protocol" in str(error):
        return f"it takes only HTTP/2 or later. {NO_HTTP_1}"
    words = reason.lower().replace("_", " ")
    if any(name in reason for name in _OUR_CERTIFICATE_REFUSED):
        return f"it refuses us ({words}). {_certificate_advice(transport)}"
    return words
