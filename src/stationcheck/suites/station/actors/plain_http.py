"""Describe must name https:// addresses, which a Station on plain loopback does not have."""

from typing import Any
from urllib.parse import urlsplit

from stationcheck.engine.hosting.control_routes import is_loopback

WAIVER = (
    "The Station is on plain-HTTP loopback, so the demand for https:// in its describe is waived."
)
_SECURE = {"http": "https", "ws": "wss"}
_ADDRESSES = ("base_url", "gate_account_base_url", "openid_configuration_url")


def as_if_behind_tls(description: Any, url: str) -> Any:
    """For a Station at such a URL, its describe with the loopback addresses made secure."""
    return _secured(description) if _is_plain_loopback(url) else description


def _secured(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {own: _secured(member, own) for own, member in value.items()}
    if isinstance(value, list):
        return [_secured(item) for item in value]
    if name in _ADDRESSES and isinstance(value, str) and _is_plain_loopback(value):
        scheme, rest = value.split(":", 1)
        return f"{_SECURE[scheme.lower()]}:{rest}"
    return value


def _is_plain_loopback(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return url.partition(":")[0].lower() in _SECURE and is_loopback(parts.hostname or "")
