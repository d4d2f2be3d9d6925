"""Base64url, base58, digests and timestamps, in the one spelling that Arkret allows for each."""

import base64
import hashlib
import time
from datetime import UTC, datetime, timedelta

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def b64u(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_b64u(text: str) -> bytes:
    """Raises ValueError for padding, foreign characters or unused bits that are set."""
    data = base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))
    if b64u(data) != text:
        raise ValueError("not canonical base64url")
    return data


def b58(data: bytes) -> str:
    number, digits = int.from_bytes(data), ""
    while number:
        number, digit = divmod(number, 58)
        digits = _BASE58[digit] + digits
    return _BASE58[0] * (len(data) - len(data.lstrip(b"\0"))) + digits


def from_b58(text: str) -> bytes:
    """Raises ValueError for foreign characters."""
    number = 0
    for character in text:
        number = number * 58 + _BASE58.index(character)
    zeros = len(text) - len(text.lstrip(_BASE58[0]))
    return bytes(zeros) + number.to_bytes((number.bit_length() + 7) // 8)


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def digest(data: bytes) -> str:
    return f"sha256:{sha256(data).hex()}"


def domain_separated(domain: str, data: bytes) -> bytes:
    """What is hashed or signed for `data` under a named domain."""
    return domain.encode() + b"\n" + data


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def timestamp(epoch_ms: int) -> str:
    moment = _EPOCH + epoch_ms * _MILLISECOND
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_timestamp(text: str) -> int:
    return (datetime.fromisoformat(text) - _EPOCH) // _MILLISECOND
