"""Tells which of the user's settings are credentials. In doubt, a value is one."""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from stationcheck.engine.redaction.environment_secrets import (
    URL_PASSWORD,
    environment_secrets,
    secret_value,
)
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import Settings

_SECRET_WORD = r"(?:key|token|secret|pass|pwd|auth(?!or(?:ity|$))|bearer|cookie|credential)"
_SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
_IN_COMMAND = re.compile(
    rf"""(?:{_SECRET_WORD}[\w-]*=|--[\w-]*(?:key|token|secret|password) +)("[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)
_PLAIN_ADDRESS = re.compile(r"https?://[^\s@?#]*|(?:localhost|\d+(?:\.\d+){3}):\d+")
_ADDRESS_NAME = re.compile(r"ur[li]|endpoint|host|server|issuer|origin", re.IGNORECASE)
# Redacting shorter values of harmless names, such as "1" or "test", would garble every report.
_SHORTEST_SUSPECT = 8
_LEAST_SECRET_NUMBER = 100_000


def secrets_in(settings: Settings) -> Secrets:
    secrets = Secrets()
    for secret in filter(None, (settings.control_token, settings.client_key_password)):
        secrets.add_lasting(secret)
    named_secrets(secrets, settings.headers)
    named_secrets(secrets, settings.adapter_options)
    commands = [start.command for start in (settings.start, settings.client) if start]
    options = [given.value for table in settings.suite_options.values() for given in table.values()]
    for command in (*commands, *(option.replace("&", " ") for option in options)):
        for value in (found.strip("\"'") for found in _IN_COMMAND.findall(command)):
            if value.startswith("$"):
                secret_value(secrets, os.environ.get(value.strip("${};"), ""))
            elif len(value) > 1:
                secrets.add_lasting(value)
    for text in (*commands, *options):
        _url_passwords(secrets, text)
    if not settings.is_embedded:
        environment_secrets(secrets, os.environ)
    return secrets


def named_secrets(secrets: Secrets, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(value, dict):
            named_secrets(secrets, {f"{name}.{inner}": each for inner, each in value.items()})
        elif isinstance(value, list):
            for each in value:
                named_secrets(secrets, {name: each})
        elif (
            type(value) is int and _SECRET_NAME.search(name) and abs(value) >= _LEAST_SECRET_NUMBER
        ):
            secrets.add_lasting(str(value))
        elif isinstance(value, str) and not _is_an_address(name, value):
            _url_passwords(secrets, value)
            if _SECRET_NAME.search(name):
                secrets.add_lasting(value)
            # "Bearer abc" and "a=b; c=d" may come back in parts.
            for part in (value, *re.split(r"[\s;,=]+", value)):
                if len(part) >= _SHORTEST_SUSPECT:
                    secrets.add(part)


def _is_an_address(name: str, value: str) -> bool:
    """A token_url is one, while a token that is a URL, such as a webhook's, is a credential."""
    says_secret = _SECRET_NAME.search(name) and not _ADDRESS_NAME.search(name)
    return bool(_PLAIN_ADDRESS.fullmatch(value)) and not says_secret


def _url_passwords(secrets: Secrets, text: str) -> None:
    for password in URL_PASSWORD.findall(text):
        secrets.add(password)
        secrets.add_lasting(unquote(password))
