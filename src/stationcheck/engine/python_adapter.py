"""An adapter that is the user's own class. Whatever it does, it cannot stall the runner."""

import asyncio
import importlib
import importlib.util
import inspect
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from stationcheck.engine.adapter import Backend, Call
from stationcheck.engine.endings import Inconclusive
from stationcheck.engine.settings import BUILT_IN_ADAPTER
from stationcheck.engine.waiting import waiting_for
from stationcheck.errors import UsageError, describe_exception
from stationcheck.jsondata import JsonObject, parse_json, show_json


@asynccontextmanager
async def python_backend(adapter_class: type, url: str) -> AsyncIterator[Backend]:
    """The constructor and async methods share a loop of their own. Plain methods get threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=_run_and_close, args=(loop,), daemon=True).start()

    async def in_its_loop(function: Callable[[], Any]) -> Any:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_guarded(function), loop))

    async def backend(call: Call, arguments: JsonObject) -> Any:
        method = getattr(adapter, call.name, None)
        if method is None:
            raise Inconclusive(f"{adapter_class.__name__} has no such method")
        run = in_its_loop if inspect.iscoroutinefunction(method) else _in_daemon_thread
        result = await run(partial(method, **arguments))
        try:
            # The same values as would come over HTTP, and none that the adapter still holds.
            return parse_json(show_json({} if result is None else result).encode())
        except (TypeError, ValueError) as error:
            raise Inconclusive(f"its result is not JSON: {error}") from None

    try:
        name = f"the adapter {adapter_class.__name__}(url)"
        try:
            with waiting_for(name):
                adapter = await in_its_loop(partial(adapter_class, url))
        except Inconclusive as ending:
            raise Inconclusive(f"{name}: {ending.reason}") from None
        yield backend
    finally:
        loop.call_soon_threadsafe(loop.stop)


def _run_and_close(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


async def _guarded(function: Callable[[], Any]) -> Any:
    try:
        result = function()
        return await result if inspect.iscoroutine(result) else result
    except (Exception, SystemExit) as error:
        raise _raised(error) from None


async def _in_daemon_thread(function: Callable[[], Any]) -> Any:
    """An executor's threads are joined at exit, so a call that hangs would outlive its deadline."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except (Exception, SystemExit) as error:
            future.set_exception(_raised(error))

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _raised(error: BaseException) -> Inconclusive:
    return Inconclusive(f"it raised {describe_exception(error)}")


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
