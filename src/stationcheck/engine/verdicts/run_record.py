"""The one record from which every report is written. Plain data, and already redacted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from stationcheck.engine.settings import Shard
from stationcheck.engine.verdicts.judge import Judgement
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.schema_counts import SchemaCount
from stationcheck.engine.verdicts.scope import Scope
from stationcheck.jsondata import JsonObject

FORMAT_MINOR = 7
"""Since 1, a report has every breach of a clause in a case, and its log has our last line.
Since 2, a clause says what of it is not judged. Since 3, a report names its edition.
Since 4, it has the official vectors. Since 5, it may be of `watch`, says what it covers,
and has the steps before a breach."""


@dataclass(frozen=True)
class Judged:
    """What was judged."""

    embedded: bool
    url: str | None = None
    mutants: tuple[str, ...] = ()
    variation: str | None = None
    log: str | None = None
    """The name of the file beside the report that has its output."""
    is_client: bool = False


@dataclass(frozen=True)
class SpecFile:
    name: str
    origin: str
    sha256: str
    path: str | None = None


@dataclass(frozen=True)
class Exploration:
    """Information, and never a verdict."""

    rounds: Mapping[str, int]
    skipped: Mapping[str, str]
    """What the target's adapter did not allow, and why."""
    requests: int
    requests_per_second: float
    latency_ms: Mapping[str, float]
    crowded: tuple[str, ...] = ()
    """The clauses that had more findings than are reported."""


@dataclass(frozen=True)
class Watching:
    """Of traffic that was not ours."""

    ends: tuple[str, ...]
    judged: int
    missed: Mapping[str, int]
    """How many exchanges were not judged, by the cause."""
    crowded: tuple[str, ...]
    is_masked: bool
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    suite: str
    version: str
    versions: Mapping[str, str]
    """Of Python, and of the libraries on which verdicts rest."""
    target: Judged
    describe: JsonObject | None
    seed: int
    selectors: tuple[str, ...]
    without: tuple[str, ...]
    selected_cases: int
    """In all shards together."""
    flags: tuple[str, ...]
    """What a command must repeat to reach the same target."""
    files: Sequence[SpecFile]
    unused_files: Sequence[str]
    digest: str
    scope: Scope
    known: KnownFailures | None
    judgement: Judgement
    started_at: datetime
    seconds: float
    interrupted: bool
    stopped: str | None
    """Why it ended before its last case."""
    target_name: str | None = None
    strict: bool = False
    shard: Shard | None = None
    shard_targets: Sequence[Judged] = ()
    """In a merged run, the target of each shard."""
    exploration: Exploration | None = None
    side_effects: tuple[str, ...] = ()
    edition: str = "base"
    edition_reason: str = "the only one of that release"
    fallbacks: tuple[str, ...] = ()
    """What a --spec checkout lacks, and ours stood in for."""
    unchecked: tuple[str, ...] = ()
    """The missing targets of that checkout's references."""
    waivers: tuple[str, ...] = ()
    violations: tuple[SchemaCount, ...] = ()
    watching: Watching | None = None
    label: str | None = None
    server: str | None = None
    """The target's Server header."""
    excluded: tuple[str, ...] = ()
    suite_cases: int | None = None
    suite_clauses: int | None = None
    """Both as a whole run would have them."""
    has_har: bool = False
    format_minor: int = FORMAT_MINOR
    server_log: str | None = field(default=None, repr=False)

    @property
    def has_findings_for_cases(self) -> bool:
        """Its cases are made up on the way, one for each distinct breach."""
        return bool(self.exploration or self.watching)
