"""From the settings to what a suite can talk to: a server with its adapter, or a driver."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from stationcheck.engine.adapters.calls import Backend, Call, NoAdapter
from stationcheck.engine.adapters.control_api import PREFIX, control_backend
from stationcheck.engine.adapters.loading import load_adapter
from stationcheck.engine.adapters.output import AdapterOutput
from stationcheck.engine.adapters.python_adapter import python_adapter
from stationcheck.engine.authoring.suite import Access, Program, Suite
from stationcheck.engine.commands.embedded_server import (
    as_started,
    reference_command,
    reference_process,
)
from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.transport import Transport
from stationcheck.engine.processes import forking
from stationcheck.engine.processes.driver import Launcher
from stationcheck.engine.processes.process_tree import ProcessTree
from stationcheck.engine.processes.server_log import ServerLog
from stationcheck.engine.processes.started_server import demand_vacancy, started_server
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.redaction.setting_secrets import secrets_in
from stationcheck.engine.settings import CONTROL_TOKEN_VARIABLE, NO_ADAPTER, Settings
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject

_EMBEDDED_START_SECONDS = 60  # --timeout is about the target's answers


class Contact:
    def __init__(
        self,
        suite: Suite,
        settings: Settings,
        backend: Backend | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        """Raises UsageError for whatever can be found wrong before anything is started."""
        for name in settings.headers:
            if name.lower() in suite.server.own_headers:
                raise UsageError(f"The header {name} is the runner's to send, and cannot be set.")
        self.suite, self.settings = suite, settings
        self._backend = backend
        self._options = suite.judges_a_server and suite.server.read_options(settings.suite_options)
        self.secrets = secrets or secrets_in(settings)
        self.flags = tuple(self.secrets.scrub(word, len(word)) for word in settings.flags)
        self.transport = Transport.of(settings)
        self.server_log: str | None = None
        """What a started server printed, once it has ended."""
        self._output = AdapterOutput(self.secrets)
        try:
            self._build_adapter = load_adapter(settings, self.transport, self._output)
        except UsageError as error:
            raise UsageError(self.secrets.scrub(str(error))) from None

    @asynccontextmanager
    async def launcher(self, program: Program) -> AsyncIterator[Launcher]:
        settings, own = self.settings, self.settings.client
        if own:
            command = ["/bin/sh", "-c", own.command]
            start = partial(ProcessTree, command, folder=own.folder, marked=True)
            yield Launcher(start, self.secrets, settings.timeout, settings.via)
            return
        modules = [forking.__name__, program.reference_module]
        command = reference_command(self.suite, modules, settings.reference_arguments)
        async with forking.fork_server(command) as channel:
            yield Launcher(
                partial(forking.Forked, channel), self.secrets, settings.timeout, settings.via
            )

    @asynccontextmanager
    async def open(self, without: frozenset[str] = frozenset()) -> AsyncIterator[Access]:
        settings, url, start = self.settings, self.settings.url, self.settings.start
        if settings.killable and not url:
            url, start = as_started(self.suite, *settings.reference_arguments)
        adapter_timeout = settings.adapter_timeout or settings.timeout
        async with AsyncExitStack() as stack:
            http = await stack.enter_async_context(HttpClient(self.transport))
            if not url:
                embedded = reference_process(self.suite, *settings.reference_arguments)
                async with deadline(_EMBEDDED_START_SECONDS):
                    url = await (await stack.enter_async_context(embedded)).url()
            if start:
                await demand_vacancy(http, self.suite.server.probe(url), url)
                log = ServerLog()
                stack.callback(self._keep_log, log)

            token = settings.control_token
            variables = {CONTROL_TOKEN_VARIABLE: token} if token else {}
            backend: Backend
            # The adapter comes first: the server may call a service of the adapter's as it starts.
            if self._backend:
                backend = self._backend
            elif self._build_adapter:
                table = self.suite.server.calls
                backend = adapter = await stack.enter_async_context(
                    python_adapter(self._build_adapter, table, self._output, adapter_timeout)
                )
                variables |= adapter.environment
            elif settings.adapter == NO_ADAPTER:
                backend = _no_adapter
            else:
                named = bool(settings.adapter or settings.control_url or token)
                backend = control_backend(http, settings.control_url or url, token, named=named)

            server = None
            if start:
                server = await stack.enter_async_context(
                    started_server(start, http, self._probes(url), variables, log)
                )
            is_ours = settings.is_embedded or settings.at_reference
            yield Access(
                await stack.enter_async_context(settings.via(url)) if settings.via else url,
                http,
                backend,
                adapter_timeout,
                self.secrets,
                server,
                is_ours,
                self._options,
                without,
            )

    def _probes(self, url: str) -> list[Outgoing]:
        """The command may start a sidecar with the control API, too."""
        sidecar = self.settings.control_url
        return [
            self.suite.server.probe(url),
            *([Outgoing("GET", sidecar + PREFIX, dict)] if sidecar else []),
        ]

    def _keep_log(self, log: ServerLog) -> None:
        printed = log.close(self.secrets)
        self.server_log = printed if self.settings.start else None


async def _no_adapter(_call: Call, _arguments: JsonObject) -> Any:
    raise NoAdapter(f"The adapter is set to {NO_ADAPTER}.")
