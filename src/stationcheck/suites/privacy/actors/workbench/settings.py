"""What the user's settings say of the page: its controls, its words and where it may load from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from yarl import URL

from stationcheck.engine.settings import Given
from stationcheck.errors import did_you_mean
from stationcheck.suites.privacy.terms import CATEGORIES

NOTICES = ("counts_only", "no_content")
WORDS = (*NOTICES, *CATEGORIES)
REQUIRED = ("panel", "confirm", "submit", "cancel", "switch", *WORDS)
OPTIONAL = ("open", "dismiss", "origin", "other_origins", "widths", "expected_errors")
BY_ADDRESS = "address"
TICKED_ROLES = ("checkbox", "switch")

_PRESSED_ROLES = ("button", "link", "menuitem", "menuitemradio", "option", "radio", "tab")
_ROLES = {
    "panel": (
        *("region", "dialog", "alertdialog", "form", "group"),
        *("tabpanel", "complementary", "article", "main"),
    ),
    "confirm": (*TICKED_ROLES, "button"),
    "submit": _PRESSED_ROLES,
    "dismiss": _PRESSED_ROLES,
    "open": _PRESSED_ROLES,
    "cancel": _PRESSED_ROLES,
    "switch": (*_PRESSED_ROLES, "combobox", "listbox", "treeitem"),
}
_IN_STEPS = ("open", "cancel", "switch")
_DESKTOP_WIDTH, _WIDTHS = 1280, range(240, 3841)
# Chromium reads these in a list of its own, where other characters are patterns.
_HOST = re.compile(r"[a-z0-9][a-z0-9._-]*|[0-9a-f:]+")


@dataclass(frozen=True)
class Control:
    setting: str
    role: str
    name: str
    """A part of its accessible name. `{id}` and `{name}` stand for a subject's."""

    def __str__(self) -> str:
        return f'{self.role} "{self.name}"' if self.name else self.role


@dataclass(frozen=True)
class PageSettings:
    controls: Mapping[str, tuple[Control, ...]]
    """Each is used step by step. One that is not given has no steps."""
    words: Mapping[str, str]
    origin: URL | None
    """Where the page is, if not with the API."""
    other_origins: tuple[URL, ...]
    widths: tuple[int, ...]
    expected_errors: tuple[str, ...]
    missing: tuple[str, ...]

    @property
    def lack(self) -> str | None:
        if self.missing == REQUIRED:
            return "the settings have no [workbench] table to map the page's controls and words"
        return f"[workbench] lacks {', '.join(self.missing)}" if self.missing else None


def read_page_settings(table: Mapping[str, Given]) -> PageSettings:
    for name, given in table.items():
        if name not in (known := (*REQUIRED, *OPTIONAL)):
            hint = did_you_mean(name, known) or f" There are {', '.join(known)}."
            raise given.error(f'sets "{name}", which the workbench does not have.{hint}')
        if not given.value.strip():
            raise given.error("is empty.")

    def listed(name: str, separator: str = ",") -> list[str]:
        parts = table[name].value.split(separator) if name in table else ()
        return [part.strip() for part in parts if part.strip()]

    origin, widths = table.get("origin"), listed("widths")
    if not all(each.isdecimal() and len(each) < 5 and int(each) in _WIDTHS for each in widths):
        raise table["widths"].error('takes pixels from 240 to 3840, such as "1280, 390".')
    return PageSettings(
        {name: _steps(name, table[name]) if name in table else () for name in _ROLES},
        {name: table[name].value for name in WORDS if name in table},
        _origin(origin.value.strip(), origin) if origin else None,
        tuple(_origin(each, table["other_origins"]) for each in listed("other_origins")),
        tuple(map(int, widths)) or (_DESKTOP_WIDTH,),
        tuple(listed("expected_errors", "|")),
        tuple(name for name in REQUIRED if name not in table),
    )


def _steps(setting: str, given: Given) -> tuple[Control, ...]:
    if setting == "switch" and given.value.strip() == BY_ADDRESS:
        return ()
    steps = []
    for step in given.value.split(" > ") if setting in _IN_STEPS else [given.value]:
        role, _, name = (part.strip() for part in step.partition(":"))
        if role not in _ROLES[setting]:
            roles = ", ".join(_ROLES[setting])
            raise given.error(f'must be "ROLE: NAME", with one of the roles {roles}.')
        steps.append(Control(setting, role, name))
    return tuple(steps)


def _origin(text: str, given: Given) -> URL:
    try:
        url = URL(text)
        is_plain = url.scheme in ("http", "https") and _HOST.fullmatch(url.raw_host or "")
        if is_plain and url.raw_path_qs == "/" and not (url.user or url.password or url.fragment):
            return url.origin()
    except ValueError:
        pass
    raise given.error("takes origins without a path, such as http://127.0.0.1:3000.")
