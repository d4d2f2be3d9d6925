"""Every setting once. Its flag, its variable and its key in the file follow from its name."""

import math
import os
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.settings import (
    DEFAULT_JOBS,
    DEFAULT_START_TIMEOUT,
    DEFAULT_SUITE,
    DEFAULT_TIMEOUT,
    Given,
    Shard,
    Transcripts,
    base_url,
    not_empty,
)
from stationcheck.errors import did_you_mean

MAX_SEED = 2**53 - 1

_MOST_SHARDS, _LONGEST_LABEL = 1000, 200
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_BASE_PATH = re.compile(r"[\w.~%!$&'()*+,;=@/-]*", re.ASCII)
_FRAMING_HEADERS = {"host", "content-length", "content-encoding", "transfer-encoding", "upgrade"}


def text(given: Given) -> str:
    if not isinstance(given.value, str) or "\0" in given.value:
        raise given.error("must be text, in quotes.")
    return not_empty(given.where, given.value.strip())


def url(given: Given) -> str:
    return base_url(given.where, text(given))


def path(given: Given) -> Path:
    return given.folder / os.path.expanduser(text(given))  # noqa: PTH111 - Path's own may raise


def _readable_file(given: Given) -> Path:
    file = path(given)
    if not os.access(file, os.R_OK) or file.is_dir():
        # A key's own text in place of its file name must not be repeated.
        name = "its value" if "-----" in str(file) else file
        raise given.error(f"must name a file that can be read, and {name} does not.")
    return file


def _base_path(given: Given) -> str:
    value = "" if given.value == "" else text(given).strip("/")
    if not _BASE_PATH.fullmatch(value):
        raise given.error("must be a path such as /api, with no host or query.")
    return f"/{value}" if value else ""


def token(given: Given) -> str | None:
    value = "" if isinstance(given.value, str) and not given.value.strip() else text(given)
    if not (value.isascii() and value.isprintable()):
        raise given.error("must be printable ASCII.")
    return value or None


def _label(given: Given) -> str:
    if len(label := text(given)) > _LONGEST_LABEL:
        raise given.error(f"must have at most {_LONGEST_LABEL} characters.")
    return label


def _password(given: Given) -> str:
    text(given)
    return str(given.value)


def _number(given: Given, kind: type[int] | type[float]) -> float:
    try:
        return kind(str(given.value))
    except ValueError:
        return math.nan


def _seconds(given: Given) -> float:
    seconds = _number(given, float)
    if not 0 < seconds < math.inf:
        raise given.error("must be a number of seconds above 0.")
    return seconds


def _whole(lowest: int, highest: int) -> Callable[[Given], int]:
    def read(given: Given) -> int:
        number = _number(given, int)
        if not lowest <= number <= highest:
            raise given.error(f"must be a whole number from {lowest} to {highest}.")
        return int(number)

    return read


def _names(separators: str) -> Callable[[Given], tuple[str, ...]]:
    def read(given: Given) -> tuple[str, ...]:
        items = given.value if isinstance(given.value, list | tuple) else [given.value]
        if not all(isinstance(item, str) for item in items):
            raise given.error("must be a list of names, each in quotes.")
        return tuple(name for item in items for name in re.split(separators, item) if name)

    return read


def _selectors(given: Given) -> tuple[str, ...]:
    """An empty one must match nothing, and not everything."""
    if isinstance(given.value, tuple):
        return given.value
    return _names(r"\s")(given) or tuple(text(replace(given, value="")))


def _one_of(names: Collection[str]) -> Callable[[Given], str]:
    def read(given: Given) -> str:
        name = text(given).lower()
        if name not in names:
            raise given.error(f"must be one of {', '.join(names)}.{did_you_mean(name, names)}")
        return name

    return read


def edition(given: Given) -> str:
    from stationcheck.spec.editions import editions

    return _one_of(editions())(given)


def _switch(given: Given) -> bool:
    word = str(given.value).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise given.error("must be true or false.")
    return word in ("true", "1")


def _shard(given: Given) -> Shard:
    found = re.fullmatch(r"([0-9]{1,4}) ?/ ?([0-9]{1,4})", text(given))
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= _MOST_SHARDS:
        raise given.error(f"must be I/N, such as 1/3: I from 1 to N, and N at most {_MOST_SHARDS}.")
    return Shard(int(found[1]), int(found[2]))


def _header(name: str, given: Given) -> tuple[str, str]:
    if not _HEADER_NAME.fullmatch(name):
        raise given.error("must be a header's name with its value, as in 'X-Tenant: test'.")
    if name.lower() in _FRAMING_HEADERS:
        raise given.error(f"cannot be set: {name} follows from the URL and the body.")
    value = token(replace(given, value=str(given.value)) if type(given.value) is int else given)
    return name.title(), not_empty(given.where, value or "")


def _adapter_option(name: str, given: Given) -> tuple[str, Any]:
    if not (name := fold(name)).isidentifier():
        raise given.error("must be an option's name with its value, as in tenant=test.")
    return name, given.value


def _suite_option(name: str, given: Given) -> tuple[str, Given]:
    if not (name := fold(name)).isidentifier():
        raise given.error("must be a name with its value, as in NAME=VALUE.")
    return name, replace(given, value=text(given))


def fold(name: str) -> str:
    return name.lower().replace("-", "_")


@dataclass(frozen=True)
class Setting:
    name: str
    read: Callable[[Given], Any]
    metavar: str | None
    """None where there is no flag: no secret belongs on a command line. Empty for a switch."""
    help: str = ""
    of_target: bool = False
    """It is about the user's own server, and means nothing to the embedded one."""

    @property
    def is_list(self) -> bool:
        """Its flag may be repeated."""
        return str(self.metavar).endswith("...")

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Table:
    """Named values, which each source adds to."""

    name: str
    entry: str
    """The singular, for the flag and the variables."""
    read: Callable[[str, Given], tuple[str, Any]]
    separator: str
    help: str

    @property
    def flag(self) -> str:
        return "--" + self.entry.replace("_", "-")


def _of_target(*settings: Setting) -> Iterable[Setting]:
    return (replace(setting, of_target=True) for setting in settings)


SETTINGS = {
    setting.name: setting
    for setting in (
        *_of_target(
            Setting("url", url, "URL", "Your server.  [default: the embedded reference server]"),
            Setting("base_path", _base_path, "PATH", "Added to the URL."),
            Setting(
                "start",
                text,
                "COMMAND",
                "A shell command that runs your server, at --url or else on $PORT.",
            ),
            Setting(
                "start_timeout",
                _seconds,
                "SECONDS",
                f"How long it may take to answer.  [default: {DEFAULT_START_TIMEOUT:g}]",
            ),
            Setting("ca_file", _readable_file, "FILE", "A private CA to trust, as PEM."),
            Setting("client_cert", _readable_file, "FILE", "A client certificate, as PEM."),
            Setting("client_key", _readable_file, "FILE", "Its key, if that is a file apart."),
            Setting("client_key_password", _password, None),
            Setting("control_url", url, "URL", "Your control API.  [default: the server's URL]"),
            Setting(
                "adapter",
                text,
                "NAME",
                "file.py:Class, module:Class, an entry point, or none.  [default: control]",
            ),
        ),
        Setting(
            "client",
            text,
            "COMMAND",
            "For --suite client: a shell command that runs your driver.  [default: the reference]",
        ),
        Setting("control_token", token, None),
        Setting(
            "adapter_timeout",
            _seconds,
            "SECONDS",
            "The deadline of each adapter call.  [default: --timeout]",
        ),
        Setting(
            "timeout",
            _seconds,
            "SECONDS",
            f"The deadline of each case, less its adapter calls.  [default: {DEFAULT_TIMEOUT:g}]",
        ),
        Setting(
            "suite",
            _one_of(SUITES),
            "NAME",
            f"One of {', '.join(SUITES)}.  [default: {DEFAULT_SUITE}]",
        ),
        Setting("spec", path, "DIR", "Your own registry/, schemas/ and vectors/, laid over ours."),
        Setting(
            "edition",
            edition,
            "NAME",
            "base or 2026-10.  [default: that of a --spec checkout, or of your Station, or base]",
        ),
        Setting("select", _selectors, None),
        Setting(
            "exclude",
            _names(r"\s"),
            "SELECTOR...",
            "Leave out these cases, vectors or clauses. May be repeated.",
        ),
        Setting("label", _label, "TEXT", "Names your server and its version in the reports."),
        Setting(
            "without",
            _names(r"[\s,]"),
            "FEATURE,...",
            "Leave out the cases that need these. See `stationcheck list features`.",
        ),
        Setting(
            "known_failures",
            path,
            "FILE",
            "Failures that do not gate. `stationcheck report accept` writes it.",
        ),
        Setting("strict", _switch, "", "Let a warning, or the lack of a newly needed hook, gate."),
        Setting("require_target", _switch, "", "Refuse to fall back on the embedded reference."),
        Setting("shard", _shard, "I/N", "Run this part of the cases, for `report merge`."),
        Setting(
            "transcripts",
            _one_of(list(Transcripts)),
            "WHICH",
            "Keep the exchanges of failed cases, all or none.  [default: failed]",
        ),
        Setting("out", path, "DIR", "Where to write the report.  [default: reports]"),
        Setting(
            "seed",
            _whole(0, MAX_SEED),
            "N",
            "Repeat the keys and values of an earlier run.  [default: random; for a shard, 0]",
        ),
        Setting("disable", _names(r"[\s,]"), "RULE,...", "Switch off these rules of lint."),
        Setting("jobs", _whole(1, 256), "N", f"Cases to run at once.  [default: {DEFAULT_JOBS}]"),
    )
}
RUN_SETTINGS = {name: setting for name, setting in SETTINGS.items() if name != "disable"}
TABLES = {
    table.name: table
    for table in (
        Table("headers", "header", _header, ":", "Send this header to your server."),
        Table("adapter_options", "adapter_option", _adapter_option, "=", "For a Python adapter."),
        *(
            Table(own.name, own.entry, _suite_option, "=", f"For --suite {name}: {own.help}")
            for name, suite in SUITES.working.items()
            for own in suite.tables
        ),
    )
}
SUITE_TABLES = [name for name, table in TABLES.items() if table.read is _suite_option]
