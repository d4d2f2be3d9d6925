"""Finds the user's adapter class, and checks the options meant for it."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from stationcheck.engine.adapters.output import AdapterOutput
from stationcheck.engine.http.transport import Transport
from stationcheck.engine.settings import CONTROL_ADAPTER, NO_ADAPTER, Settings, variable_of
from stationcheck.errors import UsageError, describe_foreign_exception, did_you_mean

ENTRY_POINT_GROUP = "stationcheck.adapters"


def load_adapter(
    settings: Settings, transport: Transport, output: AdapterOutput
) -> "partial[object] | None":
    """The class with its arguments bound, or None where the adapter is no Python class."""
    if settings.adapter in (None, CONTROL_ADAPTER, NO_ADAPTER):
        if settings.adapter_options:
            raise UsageError("Adapter options are for a Python adapter: give --adapter.")
        return None
    assert settings.adapter
    with output.while_importing():
        adapter_class = _load_class(settings.adapter, settings.adapter_folder)
    offered: dict[str, Callable[[], Any]] = {
        "ssl_context": transport.tls_or_default,
        "headers": lambda: dict(transport.headers),
        "settings_folder": lambda: settings.adapter_folder,
    }
    keywords = _keywords(adapter_class, settings.adapter_options, offered)
    return partial(adapter_class, settings.url, **keywords)


def _keywords(
    adapter_class: type, options: Mapping[str, Any], offered: Mapping[str, Callable[[], Any]]
) -> dict[str, Any]:
    name = adapter_class.__name__
    try:
        _url, *rest = inspect.signature(adapter_class).parameters.values()
    except ValueError:
        raise UsageError(f"--adapter: {name} must take the URL as its first argument.") from None
    named = {p.name: p for p in rest if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    known = {own.lower(): own for own in named if own not in offered}
    keywords = {own: make() for own, make in offered.items() if own in named}
    for option, value in options.items():
        if option not in known and not any(p.kind is p.VAR_KEYWORD for p in rest):
            hint = did_you_mean(option, known) or f" It takes {', '.join(known) or 'none'}."
            raise UsageError(f'The adapter {name} has no option "{option}".{hint}')
        keywords[known.get(option, option)] = value
    for own, parameter in named.items():
        if own not in keywords and parameter.default is parameter.empty:
            raise UsageError(
                f"The adapter {name} needs the option {own}. Give it under [adapter_options], "
                f"or as {variable_of(f'adapter_option_{own}')}."
            )
    return keywords


def _load_class(name: str, folder: Path) -> type:
    source, _, class_name = name.rpartition(":")
    try:
        if not source or not class_name:
            found = _from_entry_point(name)
        elif source.endswith(".py"):
            found = getattr(_import_file(folder / source), class_name, None)
        else:
            sys.path.append(str(folder.resolve()))
            found = getattr(importlib.import_module(source), class_name, None)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"--adapter: cannot load {name}: {describe_foreign_exception(error)}"
        ) from None
    if not isinstance(found, type):
        cause = f"{source} has no class {class_name}" if source else f"{name} is no class"
        raise UsageError(f"--adapter: {cause}.")
    return found


def _from_entry_point(name: str) -> object:
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name in installed.names:
        return installed[name].load()
    names = [CONTROL_ADAPTER, NO_ADAPTER, *sorted(installed.names)]
    choices = f"{', '.join(names)}, module:Class or file.py:Class"
    raise UsageError(f"--adapter takes {choices}.{did_you_mean(name, names)}")


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"stationcheck_adapter_{file.stem}", file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise UsageError(f"--adapter: there is no file {file}.")
    sys.path.append(str(file.resolve().parent))  # for the modules beside it
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
