"""Adapters arrange state on a target, by the calls in a suite's table. They never judge."""

import asyncio
import importlib
import importlib.util
import inspect
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from stationcheck.engine.endings import Inconclusive, Unjudged
from stationcheck.engine.redaction import Secrets
from stationcheck.engine.settings import BUILT_IN_ADAPTER
from stationcheck.engine.waiting import waiting_for
from stationcheck.errors import UsageError, describe_exception
from stationcheck.jsondata import JsonObject, parse_json, show_json
from stationcheck.spec.bundle import Spec


@dataclass(frozen=True)
class Call:
    """One row of the table from which client, routes and OpenAPI document all derive."""

    route: str
    """`<capability>/<method>` in the control API."""
    method: Callable[..., Any]
    """The method of a capability's Protocol. It lends its name and its docstring."""
    arguments: str
    result: str
    """Both are definitions in the suite's control schema."""

    @property
    def name(self) -> str:
        return self.method.__name__


@dataclass(frozen=True)
class CallTable:
    title: str
    schema: str
    calls: tuple[Call, ...]
    secret_members: frozenset[str]


Backend = Callable[[Call, JsonObject], Awaitable[Any]]


@dataclass(frozen=True)
class CheckedAdapter:
    """Either kind of adapter, with its results checked and its credentials registered."""

    backend: Backend
    table: CallTable
    spec: Spec
    secrets: Secrets

    async def call(self, call: Call, **arguments: Any) -> JsonObject:
        try:
            with waiting_for(f"the adapter call {call.name}"):
                result = await self.backend(call, arguments)
        except Unjudged as ending:
            raise type(ending)(f"adapter call {call.name}: {ending.reason}") from None
        self._register_secrets(result)
        if violation := self.spec.own_schema(self.table.schema, call.result).violation(result):
            raise Inconclusive(f"adapter call {call.name} gave an unusable result: {violation}")
        return dict(result)

    def _register_secrets(self, value: Any) -> None:
        for name, member in value.items() if isinstance(value, dict) else ():
            if name in self.table.secret_members and isinstance(member, str):
                self.secrets.add(member)
            self._register_secrets(member)


def python_backend(adapter_class: type, url: str) -> Backend:
    try:
        adapter = adapter_class(url)
    except (Exception, SystemExit) as error:
        cause = describe_exception(error)
        raise Inconclusive(f"the adapter {adapter_class.__name__}(url) raised {cause}") from None

    async def backend(call: Call, arguments: JsonObject) -> Any:
        method = getattr(adapter, call.name, None)
        if method is None:
            raise Inconclusive(f"{adapter_class.__name__} has no such method")
        try:
            if inspect.iscoroutinefunction(method):
                result = await method(**arguments)
            else:
                result = await _in_daemon_thread(lambda: method(**arguments))
            # The same values as would come over HTTP, and none that the adapter still holds.
            return parse_json(show_json({} if result is None else result).encode())
        except (Exception, SystemExit) as error:
            raise Inconclusive(f"it raised {describe_exception(error)}") from None

    return backend


def _in_daemon_thread(function: Callable[[], Any]) -> Awaitable[Any]:
    """An executor's threads are joined at exit, so a call that hangs would outlive its deadline."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


def load_adapter_class(name: str) -> type | None:
    """None stands for the built-in adapter."""
    if name == BUILT_IN_ADAPTER:
        return None
    source, _, class_name = name.rpartition(":")
    if not source or not class_name:
        raise UsageError(f"--adapter takes {BUILT_IN_ADAPTER}, module:Class or file.py:Class.")
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"--adapter: cannot load {source}: {describe_exception(error)}") from None
    adapter_class = getattr(module, class_name, None)
    if not isinstance(adapter_class, type):
        raise UsageError(f"--adapter: {source} has no class {class_name}.")
    return adapter_class


def _import_module(name: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"stationcheck_adapter_{file.stem}", file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise UsageError(f"--adapter: there is no file {file}.")
    sys.path.append(str(file.resolve().parent))  # for the modules beside it
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
