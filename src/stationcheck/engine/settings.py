"""What the user chose for a run."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stationcheck.errors import UsageError

CONTROL_ADAPTER = "control"
NO_ADAPTER = "none"
SERVER_LOG = "server.log"
VARIABLE_PREFIX = "STATIONCHECK_"
DEFAULT_SUITE = "station"
DEFAULT_JOBS = 24
DEFAULT_TIMEOUT = 30.0
DEFAULT_START_TIMEOUT = 60.0


def variable_of(setting: str) -> str:
    return VARIABLE_PREFIX + setting.upper()


CONTROL_TOKEN_VARIABLE = variable_of("control_token")


@dataclass(frozen=True)
class Given:
    """A value as its source has it. No message repeats one, since it may be a secret."""

    value: Any = field(repr=False)
    where: str
    """A flag, a variable, or a file's line and key."""
    folder: Path = Path()
    """What a relative path starts from."""

    def error(self, cause: str) -> UsageError:
        return UsageError(f"{self.where} {cause}")


SuiteOptions = Mapping[str, Mapping[str, Given]]
"""Tables of text that only a suite understands."""


Via = Callable[[str], AbstractAsyncContextManager[str]]
"""Puts a proxy before a server's URL, and gives the proxy's. The adapter's calls go past it."""


@dataclass(frozen=True)
class Shard:
    index: int
    """From 1."""
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


class Transcripts(StrEnum):
    """Of which cases every exchange is kept."""

    FAILED = "failed"
    ALL = "all"
    NONE = "none"


@dataclass(frozen=True)
class Start:
    """How to start the user's server, or the driver of the user's client."""

    command: str = field(repr=False)
    folder: Path
    timeout: float = DEFAULT_START_TIMEOUT
    port: int | None = None
    """The one that we chose for it, if the user gave no URL."""


@dataclass(frozen=True)
class Settings:
    seed: int
    selectors: tuple[str, ...] = ()
    url: str | None = None
    """With any base path. Without a URL, the reference server is started and judged."""
    at_reference: bool = False
    """The URL is that of a reference server which we have started."""
    start: Start | None = None
    client: Start | None = None
    """For a suite that judges no server. Without it, the reference client is judged."""
    ca_file: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None
    client_key_password: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    control_url: str | None = None
    control_token: str | None = field(default=None, repr=False)
    adapter: str | None = None
    """Without one, the control API is used if it is there."""
    adapter_folder: Path = Path()
    adapter_options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    adapter_timeout: float | None = None
    suite_options: SuiteOptions = field(default_factory=dict)
    mutants: tuple[str, ...] = ()
    variation: str | None = None
    reach_log: Path | None = None
    """The embedded reference notes there which members of its parts it uses."""
    via: Via | None = None
    killable: bool = False
    """The embedded server is run as --start would, so that it can be killed."""
    jobs: int = DEFAULT_JOBS
    timeout: float = DEFAULT_TIMEOUT
    strict: bool = False
    """Warnings gate."""
    shard: Shard | None = None
    excluded: tuple[str, ...] = ()
    fail_fast: bool = False
    label: str | None = None
    out: Path | None = None
    transcripts: Transcripts = Transcripts.NONE
    sources: tuple[str, ...] = ()
    """Remarks on where settings came from, other than flags."""
    flags: tuple[str, ...] = field(default=(), repr=False)
    """What a command must repeat to reach the same target."""

    def __post_init__(self) -> None:
        if self.url is not None and self.reference_arguments:
            raise UsageError(
                "--mutant and --variation change the embedded server: drop --url and --start."
            )
        if self.client and self.reference_arguments:
            raise UsageError("--mutant and --variation change the embedded client: drop --client.")

    @property
    def is_embedded(self) -> bool:
        return self.url is None and self.client is None

    @property
    def reference_arguments(self) -> list[str]:
        variation = [f"--variation={self.variation}"] if self.variation else []
        reach = [f"--reach-log={self.reach_log}"] if self.reach_log else []
        return [*(f"--mutant={name}" for name in self.mutants), *variation, *reach]


def not_empty(option: str, text: str) -> str:
    if not text:
        raise UsageError(f"{option} is empty. Is the variable that you passed unset?")
    return text


def base_url(option: str, text: str) -> str:
    """A server's URL without its final slash. Errors never repeat it: it may hold a password."""
    text = not_empty(option, text.strip())
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or " " in text:
        raise UsageError(f"{option} must be an http or https URL, such as http://127.0.0.1:8448.")
    if "@" in parts.netloc or "?" in text or "#" in text:
        raise UsageError(f"{option} cannot hold credentials, a query or a fragment.")
    return parts.geturl().rstrip("/")


def found_name(seed: int, number: int) -> str:
    """Of the vector in which `explore` saves a finding."""
    return f"found_{seed}" if number == 1 else f"found_{seed}_{number}"


def list_command(suite: str, *kind: str) -> str:
    return " ".join(["stationcheck list", *kind, *suite_flags(suite)])


def suite_flags(suite: str) -> list[str]:
    return [] if suite == DEFAULT_SUITE else ["--suite", suite]
