"""Calls an adapter that is the user's own class. Whatever it does, it cannot stall the runner."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ParamSpec, TypeVar

from stationcheck.engine.adapters.calls import Call, CallTable, StepFailed, adapter_call
from stationcheck.engine.adapters.output import AdapterOutput
from stationcheck.engine.redaction.environment_secrets import environment_secrets
from stationcheck.engine.redaction.setting_secrets import named_secrets
from stationcheck.engine.verdicts.endings import Inconclusive, Unjudged
from stationcheck.errors import describe_foreign_exception
from stationcheck.jsondata import JsonObject, parse_json, show_json

P = ParamSpec("P")
T = TypeVar("T")

_GRACE_SECONDS = 2


class _DaemonThreads(ThreadPoolExecutor):
    """The usual executor's threads are joined at exit, so a call that hangs would hang us."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future


@dataclass
class PythonAdapter:
    """The constructor and async methods share a loop of their own. Plain methods get threads."""

    _loop: asyncio.AbstractEventLoop
    _table: CallTable
    _output: AdapterOutput
    _instance: object = None
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    """What its start step wants a started server to have."""

    async def __call__(self, call: Call, arguments: JsonObject) -> Any:
        with self._output.held():
            result = await self._call(call, arguments)
            self._table.register_secrets(self._output.secrets, result)
            return result

    async def _call(self, call: Call, arguments: JsonObject) -> Any:
        method = getattr(self._instance, call.name, None)
        if method is None:
            raise Inconclusive(f"{type(self._instance).__name__} has no such method")
        result = await self._run(partial(method, **arguments))
        if result is None and call.result != "done":
            raise Inconclusive("it returned None")
        try:
            # The same values as would come over HTTP, and none that the adapter still holds.
            return parse_json(show_json({} if result is None else result).encode())
        except (TypeError, ValueError, RecursionError) as error:
            raise Inconclusive(f"its result is not JSON: {error}") from None

    async def construct(self, build: Callable[[], object]) -> None:
        self._instance = await self._in_its_loop(build)

    async def start(self) -> None:
        variables = await self._step("start") or {}
        if not isinstance(variables, dict) or not all(map(_is_variable, variables.items())):
            raise Inconclusive("it must return None, or environment variables as a dict of str")
        self.environment = dict(variables)
        named_secrets(self._output.secrets, self.environment)
        environment_secrets(self._output.secrets, self.environment)

    async def stop(self) -> None:
        with self._output.held():
            await self._step("stop")

    async def _step(self, name: str) -> Any:
        method = getattr(self._instance, name, None)
        return await self._run(method) if method else None

    async def _run(self, function: Callable[[], Any]) -> Any:
        if inspect.iscoroutinefunction(function):
            return await self._in_its_loop(function)
        call = _DaemonThreads().submit(_guarded, function)
        try:
            result = await asyncio.wrap_future(call)
        except asyncio.CancelledError:
            # A thread cannot be stopped, and between two of pytest's phases nothing redacts
            # what its child processes print.
            await asyncio.to_thread(wait, [call], _GRACE_SECONDS)
            raise
        # An async method behind a plain decorator.
        return await self._in_its_loop(lambda: result) if inspect.iscoroutine(result) else result

    async def _in_its_loop(self, function: Callable[[], Any]) -> Any:
        async def run() -> Any:
            result = _guarded(function)
            try:
                return await result if inspect.iscoroutine(result) else result
            except GeneratorExit:  # a call that hung, collected at the end
                raise
            except BaseException as error:
                raise _raised(error) from None

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(run(), self._loop))


@asynccontextmanager
async def python_adapter(
    build: Callable[[], object], table: CallTable, output: AdapterOutput, timeout: float
) -> AsyncIterator[PythonAdapter]:
    """Builds and starts the adapter, and stops it however the block ends."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_DaemonThreads())
    # What a call that we gave up on raises later is of no interest, and may hold credentials.
    loop.set_exception_handler(lambda _loop, _context: None)
    threading.Thread(target=_run_and_close, args=(loop,), daemon=True).start()
    adapter = PythonAdapter(loop, table, output)

    async def stop() -> None:
        async with adapter_call("stop", timeout):
            await adapter.stop()

    try:
        with output.from_children():
            async with adapter_call("__init__", timeout):
                with output.held():
                    await adapter.construct(build)
            try:
                async with adapter_call("start", timeout):
                    with output.held():
                        await adapter.start()
                yield adapter
            except BaseException:
                with suppress(Unjudged):  # the first trouble is the one to report
                    await stop()
                raise
            await stop()
    finally:
        loop.call_soon_threadsafe(loop.stop)


def _run_and_close(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _guarded(function: Callable[[], Any]) -> Any:
    """Even its SystemExit or CancelledError must not pass for one of ours."""
    try:
        return function()
    except BaseException as error:
        raise _raised(error) from None


def _raised(error: BaseException) -> Inconclusive:
    if isinstance(error, StepFailed):
        return error
    return Inconclusive(f"it raised {describe_foreign_exception(error)}")


def _is_variable(pair: tuple[object, object]) -> bool:
    name, value = pair
    texts = isinstance(name, str) and isinstance(value, str)
    return texts and "=" not in str(name) and "\0" not in f"{name}{value}"
