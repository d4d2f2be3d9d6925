"""The variables that Coland and its Account Authority must agree on."""

import base64
import io
import os
import secrets
from pathlib import Path

from dotenv.parser import parse_stream
from yarl import URL

from stationcheck.arkret.protocol.ids import multikey
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.errors import UsageError
from stationcheck.textfile import as_text, read_bytes

FILE_NAME = "coland.env"
INTROSPECTION_PATH = "/_coauth/internal/session-grants/introspect"

PUBLIC_URL = "COLAND_PUBLIC_BASE_URL"
AUTHORITY_URL = "COLAND_ACCOUNT_AUTHORITY_URL"
INTROSPECTION_URL = "COLAND_SESSION_GRANT_INTROSPECTION_URL"
SHARED_SECRET = "COLAND_INTERNAL_AUTHORITY_SHARED_SECRET"
REGISTRATION_BEARER = "COLAND_EMBEDDED_WEBVH_REGISTRATION_BEARER"
QUEUE_CAPACITY = "COLAND_TO_DEVICE_QUEUE_CAPACITY"
TRUST_DOMAIN = "COLAND_TRUST_DOMAIN"


def completed(given: dict[str, str], url: str, authority_port: int) -> dict[str, str]:
    """With fresh secrets, and whatever else is missing."""
    authority = given.get(AUTHORITY_URL, f"http://127.0.0.1:{authority_port}").rstrip("/")
    trust_domain = given.get(TRUST_DOMAIN, "ak:trust_domain:stationcheck.internal")
    usual = {
        "COLAND_DEVELOPMENT_MODE": "1",
        PUBLIC_URL: url,
        TRUST_DOMAIN: trust_domain,
        QUEUE_CAPACITY: "50",
        AUTHORITY_URL: authority,
        INTROSPECTION_URL: authority + INTROSPECTION_PATH,
        "COLAND_ACCOUNT_AUTHORITY_TRUST_DOMAIN": trust_domain,
        # Coland wants to know the Authority's key, though nothing here is signed with it.
        "COLAND_ACCOUNT_AUTHORITY_PUBLIC_KEY_MULTIBASE": multikey(SigningKey.generate().public),
        SHARED_SECRET: secrets.token_urlsafe(32),
        REGISTRATION_BEARER: secrets.token_urlsafe(32),
    }
    if (at := URL(url)).host == "127.0.0.1":
        usual["COLAND_BIND"] = f"127.0.0.1:{at.port}"
    return usual | given


def keystore() -> dict[str, str]:
    """For a file that is kept: the key must outlast a run, as the store does."""
    return {
        "COLAND_KEYSTORE_BACKEND": "encrypted_file",
        "COLAND_KEYSTORE_PATH": "coland.keystore",
        "COLAND_KEYSTORE_MASTER_KEY": base64.b64encode(secrets.token_bytes(32)).decode(),
    }


def given_variables(file: Path | None) -> dict[str, str]:
    """Those of the file, and over them the process's own for Coland."""
    found: dict[str, str] = {}
    for line in parse_stream(io.StringIO(as_text(read_bytes(file, 1), file) if file else "")):
        if line.error or (line.key and line.value is None):
            text = line.original.string
            number = line.original.line + text[: -len(text.lstrip())].count("\n")
            raise UsageError(f"{file}:{number}: that is not NAME=value.")
        if line.key and line.value:
            found[line.key] = line.value
    own = {name for name in os.environ if name.startswith("COLAND_") or name in found}
    return found | {name: os.environ[name] for name in own if os.environ[name]}
