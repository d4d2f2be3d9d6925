"""Reads settings from flags, from the environment and from stationcheck.toml."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stationcheck.configuration.table import SETTINGS, TABLES, fold
from stationcheck.engine.settings import VARIABLE_PREFIX, Given, variable_of
from stationcheck.errors import FileError, UsageError, did_you_mean
from stationcheck.textfile import as_text, read_bytes

FILE_NAME = "stationcheck.toml"
FILE_VARIABLE = variable_of("config")

_MOST_MIB = 1
_TOML_MESSAGE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
_ALIKE = 0.7
_MEANT_AS_URL = ("uri", "host", "endpoint", "server", "target", "address")
_PLACEHOLDER = re.compile(r"\$\{\w+\}")


@dataclass
class Source:
    values: dict[str, Given] = field(default_factory=dict)
    entries: dict[str, list[tuple[str, Given]]] = field(
        default_factory=lambda: {name: [] for name in TABLES}
    )
    remarks: list[str] = field(default_factory=list)
    faults: list[UsageError] = field(default_factory=list)
    """Kept for later, so that `out` can be known, and its old report removed, in spite of them."""


def from_flags(flags: Mapping[str, Any]) -> Source:
    source = Source()
    for name, setting in SETTINGS.items():
        if flags.get(name) not in (None, ()):
            source.values[name] = Given(flags[name], setting.flag)
    for name, table in TABLES.items():
        for written in flags.get(name, ()):
            key, separator, value = written.partition(table.separator)
            entry = (key.strip() if separator else "", Given(value, table.flag))
            source.entries[name].append(entry)
    return source


def from_environment(environment: Mapping[str, str]) -> Source:
    source, used = Source(), []
    for variable in sorted(environment):
        if not variable.upper().startswith(VARIABLE_PREFIX) or variable == FILE_VARIABLE:
            continue
        name, given = fold(variable[len(VARIABLE_PREFIX) :]), Given(environment[variable], variable)
        table = next((t for t in TABLES.values() if name.startswith(f"{t.entry}_")), None)
        if name in SETTINGS:
            source.values[name] = given
        elif table:
            key = name.removeprefix(f"{table.entry}_").replace("_", "-")
            source.entries[table.name].append((key, given))
        elif nearest := _nearest_variable(name):
            source.faults.append(given.error(f"is no setting. Did you mean {nearest}?"))
        else:
            # Scripts keep variables of their own under our name, such as the version to install.
            source.remarks.append(f"{variable} is no setting, and is ignored.")
            continue
        used.append(variable)
    if used:
        source.remarks.insert(0, f"Settings from {', '.join(used)}")
    return source


def _nearest_variable(name: str) -> str | None:
    for table in TABLES.values():
        if name == table.entry or name.startswith(table.name):
            return variable_of(
                table.entry + (name.removeprefix(table.name).removeprefix(table.entry) or "_NAME")
            )
    if name in _MEANT_AS_URL:
        return variable_of("url")
    known = [*SETTINGS, "config"]
    close = difflib.get_close_matches(name, known, n=1, cutoff=_ALIKE)
    close += [each for each in known if sorted(each) == sorted(name)] + _sharing_a_word(name, known)
    return variable_of(close[0]) if close else None


def _sharing_a_word(name: str, known: list[str]) -> list[str]:
    """Such as control_token for token, and url for base_url."""
    return [each for each in known if name in each.split("_") or each in name.split("_")]


def from_file(file: Path) -> Source:
    source = Source(remarks=[f"Settings from {file}"])
    try:
        text = as_text(read_bytes(file, _MOST_MIB), file)
        document = _parse(text, file)
    except UsageError as fault:
        source.faults.append(fault)
        return source

    def given(key: str, value: Any, after: int = 0) -> Given:
        own = Given(value, f"{file}:{_line_of(key, text, after)}: {key}", file.parent)
        if (
            isinstance(value, str)
            and fold(key) not in ("start", "client")
            and _PLACEHOLDER.search(value)
        ):
            cause = (
                f"holds ${{...}}, which is not expanded. Set it by a {VARIABLE_PREFIX} variable."
            )
            source.faults.append(own.error(cause))
        return own

    seen: set[str] = set()
    for key, value in document.items():
        name, own = fold(key), given(key, value)
        if name in seen:
            source.faults.append(own.error("is set twice, in two spellings."))
        elif name in SETTINGS:
            source.values[name] = own
        elif name not in TABLES:
            source.faults.append(own.error(f"is no setting.{_hint(name, value)}"))
        elif not isinstance(value, dict):
            source.faults.append(own.error(f"must be a table: write [{name}] above its entries."))
        else:
            start = _line_of(key, text) - 1
            source.entries[name] = [(k, given(k, v, start)) for k, v in value.items()]
        seen.add(name)
    # TOML gives every line after [headers] to that table, so a setting added at the end is lost.
    for key, entry in source.entries["headers"]:
        if fold(key) in SETTINGS:
            source.faults.append(entry.error("is a setting, so it must stand above [headers]."))
    return source


def _hint(name: str, value: object) -> str:
    known = [*SETTINGS, *TABLES]
    if isinstance(value, dict) and (name == "tool" or any(fold(key) in known for key in value)):
        return " Settings stand at the top of the file, under no [section]."
    akin = _sharing_a_word(name, known)
    hint = did_you_mean(name, known) or (f" Did you mean {akin[0]}?" if akin else "")
    return hint or f" There are {', '.join(known)}."


def _parse(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise FileError(file, 1, 1, "nested too deeply") from None
    except ValueError as error:
        found = _TOML_MESSAGE.fullmatch(str(error))
        cause, line, column = found.groups() if found else (str(error), "1", "1")
        place = int(line or text.count("\n") + 1), int(column or 1)
        advice = ". Text needs straight quotes" if cause == "Invalid value" else ""
        raise FileError(file, *place, f"not valid TOML: {cause}{advice}") from None


def _line_of(key: str, text: str, after: int = 0) -> int:
    """tomllib keeps no positions, so this is the first line that sets such a key."""
    setting = re.compile(rf"""(?:^|[\[{{,.])\s?["']?{re.escape(key)}["']?\s*[=.\]]""")
    for number, line in enumerate(text.split("\n")[after:], after + 1):
        if key in line and not line.lstrip().startswith("#") and setting.search(line.strip()):
            return number
    return after + 1
