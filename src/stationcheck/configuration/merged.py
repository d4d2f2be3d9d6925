"""Merges the sources of settings: flags win over the environment, and that over the file."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from stationcheck.configuration.sources import (
    FILE_NAME,
    FILE_VARIABLE,
    Source,
    from_environment,
    from_file,
    from_flags,
)
from stationcheck.configuration.table import SETTINGS, SUITE_TABLES, TABLES, path
from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.settings import (
    DEFAULT_JOBS,
    DEFAULT_START_TIMEOUT,
    DEFAULT_SUITE,
    DEFAULT_TIMEOUT,
    SERVER_LOG,
    Given,
    Settings,
    Start,
    Transcripts,
)
from stationcheck.errors import UsageError
from stationcheck.report import files

if TYPE_CHECKING:
    from stationcheck.engine.authoring.suite import Suite

ABOUT_THE_TARGET = (
    *(name for name, setting in SETTINGS.items() if setting.of_target),
    *TABLES,
)
_NOT_FOR_A_RERUN = (
    *("without", "exclude", "out", "seed", "jobs", "shard", "known_failures", "transcripts"),
)


class Configuration:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self._flags = flags
        self._sources = [from_flags(flags), from_environment(os.environ), _settings_file(flags)]

    @property
    def out(self) -> Path:
        """Known even where other settings are at fault."""
        return Path(self.get("out", "reports"))

    @property
    def suite_name(self) -> str:
        return str(self.get("suite", DEFAULT_SUITE))

    @property
    def files_of_a_run(self) -> list[str]:
        """In `out`. Without --start, a user's own server.log there is not in the way."""
        return [*files.OF_A_RUN, *([SERVER_LOG] if self._given("start") else [])]

    def get(self, name: str, default: Any = None) -> Any:
        given = self._given(name)
        return default if given is None else SETTINGS[name].read(given)

    def checked(self) -> Self:
        for source in self._sources:
            if source.faults:
                raise source.faults[0]
        return self

    def load_suite(self, edition: str | None = None) -> "Suite":
        """`edition` goes before the setting."""
        self.checked()
        demand_edition_of(self.suite_name, self._flags.get("edition") and self.get("edition"))
        return load_suite(self.suite_name, self.get("spec"), edition or self.get("edition"))

    def settings(self, mutants: Iterable[str] = (), variation: str | None = None) -> Settings:
        mutants = tuple(mutants)
        if mutants or variation:  # these flags ask for the embedded reference, and flags win
            self._use_only_flags_for(
                *ABOUT_THE_TARGET, "client", "known_failures", "require_target"
            )
        url, start, client = None, None, None
        if SUITES[self.suite_name].judges_a_server:
            (url, start), noun, naming = self._server(), "server", "--url or --start"
        else:
            client, noun, naming = self._client(), "client", "--client"
        if not (url or client):
            if self.get("require_target"):
                raise UsageError(
                    f"A {noun} of yours is required, and none is named: give {naming}."
                )
            if not (mutants or variation) and (file := self._given("known_failures")):
                raise file.error(f"is about your own {noun}: give {naming} too.")
        shard = self.get("shard")
        if self._given("client_key") and not self._given("client_cert"):
            raise UsageError("A client key needs its certificate: give --client-cert.")
        adapter = self._given("adapter")
        return Settings(
            # Shards must agree on it, and have no way to.
            seed=self.get("seed", 0 if shard else secrets.randbelow(1_000_000)),
            selectors=self.get("select", ()),
            url=url,
            start=start,
            client=client,
            ca_file=self.get("ca_file"),
            client_cert=self.get("client_cert"),
            client_key=self.get("client_key"),
            client_key_password=self.get("client_key_password"),
            headers=self._table("headers"),
            control_url=self.get("control_url"),
            control_token=self.get("control_token"),
            adapter=self.get("adapter"),
            adapter_folder=adapter.folder if adapter else Path(),
            adapter_options=self._table("adapter_options"),
            suite_options={name: self._table(name) for name in SUITE_TABLES},
            adapter_timeout=self.get("adapter_timeout"),
            mutants=mutants,
            variation=variation,
            jobs=self.get("jobs", DEFAULT_JOBS),
            timeout=self.get("timeout", DEFAULT_TIMEOUT),
            strict=self.get("strict", False),
            shard=shard,
            excluded=self.get("exclude", ()),
            fail_fast=bool(self._flags.get("fail_fast")),
            label=self.get("label"),
            out=self.out,
            transcripts=Transcripts(self.get("transcripts", Transcripts.FAILED)),
            sources=tuple(remark for source in self._sources[::-1] for remark in source.remarks),
            flags=tuple(self._flags_to_repeat()),
        )

    def _client(self) -> Start | None:
        """One file may name both a server and a client, each for its own suite."""
        if command := self._given("client"):
            self._use_only_flags_for(*ABOUT_THE_TARGET)
        if given := self._first_about_a_server():
            raise given.error(f"is about a server, and the {self.suite_name} suite takes --client.")
        return Start(self.get("client"), command.folder) if command else None

    def _server(self) -> tuple[str | None, Start | None]:
        if self._given("url") or self._given("start"):
            self._use_only_flags_for("client")
        if client := self._given("client"):
            raise client.error("is for another suite: give --suite client too.")
        url, port, start = self.get("url"), None, None
        timeout = self.get("start_timeout", DEFAULT_START_TIMEOUT)
        if command := self._given("start"):
            if url is None:
                from stationcheck.engine.processes.started_server import free_port

                port = free_port()
                url = f"http://127.0.0.1:{port}"
            start = Start(self.get("start"), command.folder, timeout, port)
        if url is not None:
            return url + self.get("base_path", ""), start
        # A gate that has lost its URL must not pass on the embedded server.
        if given := self._first_about_a_server():
            raise given.error("is about your own server: give --url or --start too.")
        return None, None

    def _first_about_a_server(self) -> Given | None:
        entries = (given for s in self._sources for name in TABLES for _, given in s.entries[name])
        return next(filter(None, (*map(self._given, ABOUT_THE_TARGET), *entries)), None)

    def _use_only_flags_for(self, *names: str) -> None:
        for source in self._sources[1:]:
            for name in names:
                source.values.pop(name, None)
                if name in TABLES:
                    source.entries[name] = []

    def _given(self, name: str) -> Given | None:
        return next((s.values[name] for s in self._sources if name in s.values), None)

    def _table(self, name: str) -> dict[str, Any]:
        entries = (entry for source in self._sources[::-1] for entry in source.entries[name])
        return dict(TABLES[name].read(key, given) for key, given in entries)

    def _flags_to_repeat(self) -> Iterable[str]:
        for name, given in self._sources[0].values.items():
            if SETTINGS[name].metavar and name not in _NOT_FOR_A_RERUN:
                yield from (given.where, given.value)
        for name, table in TABLES.items():
            for key, given in self._sources[0].entries[name]:
                yield from (table.flag, f"{key}{table.separator}{given.value}")
        if self._flags.get("strict"):
            yield "--strict"
        if self._flags.get("no_config"):
            yield "--no-config"
        elif self._flags.get("config"):
            yield from ("--config", self._flags["config"])


def demand_edition_of(suite_name: str, flag: str | None) -> None:
    """Only of a flag: one settings file may serve several suites."""
    if flag not in (None, "base") and not SUITES[suite_name].has_editions:
        raise UsageError(f"--edition must be base, the only edition of the {suite_name} suite.")


def _settings_file(flags: Mapping[str, Any]) -> Source:
    if flags.get("no_config"):
        return Source()
    for where, name in (
        ("--config", flags.get("config")),
        (FILE_VARIABLE, os.getenv(FILE_VARIABLE)),
    ):
        if name is not None:
            try:
                return from_file(path(Given(name, where)))
            except UsageError as fault:
                return Source(faults=[fault])
    return from_file(Path(FILE_NAME)) if os.path.lexists(FILE_NAME) else Source()
