"""Tells which environment variables hold credentials.

Most hold none, and to redact "1" or a folder would garble every log. So unlike a setting, a
variable counts only if its name or its form says so.
"""

import os
import re
from collections.abc import Mapping
from urllib.parse import unquote

from stationcheck.engine.redaction.scrubbing import Secrets

URL_PASSWORD = re.compile(r"://[^\s/:@]*:((?:(?!://)\S)+)@")

_URL_TOKEN = re.compile(r"://([^\s/:@]{16,}):?@")
_PLAIN_URL = re.compile(r"https?://[^\s@?#]*")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r".*(?:key|token|secret|pass|passwd|password|passphrase|pwd|credential|cookie|webhook)s?"
    r"|auth|authorization|bearer|creds?|jwks?|mnemonic|pat|pepper|pw|salt|sig"
)
# As a name's last word, each of these says that the value is only about a secret.
_ABOUT_A_SECRET = re.compile(
    r"alg|algorithm|audience|backend|dir|domain|enabled|endpoint|file|format|host|issuer|length"
    r"|method|mode|name|path|port|prefix|provider|scheme|size|sock|timeout|ttl|type|user|username"
)
_SWITCH = re.compile(r"true|false|yes|none|null|auto|(?:en|dis)abled?|\d{1,5}", re.IGNORECASE)
# As in a connection string, a query, JAVA_OPTS or JSON.
_PAIR = re.compile(
    r"""(?<![\w.-])([\w.-]++)(?: ?= ?|": ?)(?=("[^"]*"|'[^']*'|[^\s;&"']{1,2000}))"""
)
_SHORTEST, _SHORTEST_PART, _LONGEST_WORD = 4, 8, 11


def environment_secrets(secrets: Secrets, environment: Mapping[str, str]) -> None:
    for name, value in environment.items():
        text = _as_printed(value)
        for password in (*URL_PASSWORD.findall(text), *_URL_TOKEN.findall(text)):
            _add(secrets, password)
            _add(secrets, unquote(password))
        for inner, quoted in set(_PAIR.findall(text)):
            if _names_a_secret(inner, each := quoted.strip("\"'")):
                secret_value(secrets, each)
                secret_value(secrets, unquote(each))
        if name not in ("PWD", "OLDPWD") and _names_a_secret(name, text):
            secret_value(secrets, text)


def secret_value(secrets: Secrets, value: str) -> None:
    """Adds a value that stands in a secret's place, unless it plainly is something else."""
    text = _as_printed(value).strip()
    is_a_path = re.search("[/.]", text) and os.path.exists(text)  # noqa: PTH110 - Path's may raise
    if _SWITCH.fullmatch(text) or is_a_path:
        return
    _add(secrets, text)
    # "Bearer abc", a list of keys and the lines of a PEM key may come back in parts.
    for part in re.split(r"[\s;,]+", text):
        if len(part) >= _SHORTEST_PART and part != text and not part.isalpha():
            secrets.add(part)


def _names_a_secret(name: str, value: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if not any(map(_SECRET_WORD.fullmatch, words)) or _ABOUT_A_SECRET.fullmatch(words[-1]):
        return False
    if "public" in words and not {"secret", "private", "password"} & set(words):
        return False
    is_an_address = words[-1] in ("url", "uri") and "webhook" not in words
    return not (is_an_address and _PLAIN_URL.fullmatch(value))


def _add(secrets: Secrets, secret: str) -> None:
    if len(secret) < _SHORTEST:
        return
    if len(secret) <= _LONGEST_WORD and (secret.isalpha() or secret.isdigit()):
        secrets.add_word(secret)
    else:
        secrets.add_lasting(secret)


def _as_printed(value: str) -> str:
    """A variable need not be UTF-8."""
    return os.fsencode(value).decode(errors="replace")
