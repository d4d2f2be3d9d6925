"""stationcheck watch"""

import shutil
from pathlib import Path
from typing import Any

import click

from stationcheck.cli import options
from stationcheck.cli.reporting import Flags, ReportingCommand
from stationcheck.configuration.merged import Configuration
from stationcheck.engine.tasks.early_signals import hold_first_signal
from stationcheck.errors import UsageError
from stationcheck.report import files

_SETTINGS = (
    *("base_path", "ca_file", "client_cert", "client_key"),
    *("spec", "edition", "known_failures", "strict", "label", "out"),
)
_OF_THE_PROXY = ("url", "base_path", "ca_file", "client_cert", "client_key")


def _is_in(out: Path, word: str) -> bool:
    return Path(word).resolve() == (out / files.HAR).resolve()


def _remove_old(flags: Flags) -> None:
    out = Configuration(flags).out
    if not any(_is_in(out, word) for word in flags["words"] or ()):
        files.remove_ours(out, files.OF_A_RUN)


@click.command(cls=ReportingCommand, remove_old=_remove_old)
@click.argument("words", metavar="[-- COMMAND... | --har FILE...]", nargs=-1)
@click.option("--url", metavar="URL", help="Your Station.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Listen here, on 127.0.0.1.  [default: any free port]",
)
@click.option("--tls-cert", metavar="FILE", callback=options.as_path, help="Serve TLS, as PEM.")
@click.option(
    "--tls-key", metavar="FILE", callback=options.as_path, help="Its key, if that is a file apart."
)
@click.option("--har", is_flag=True, help="Judge these recordings, and start no proxy.")
@click.option(
    "--only",
    type=click.Choice(["station", "client"], case_sensitive=False),
    help="Judge this end alone.  [default: both]",
)
@click.option("--show-content", is_flag=True, help="Do not mask people's content in findings.")
@options.setting_flags(*_SETTINGS)
def watch(
    *,
    words: tuple[str, ...],
    port: int | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    har: bool,
    only: str | None,
    show_content: bool,
    **flags: Any,
) -> int:
    """Judge real traffic between clients and your Station, with no adapter.

    It starts a reverse proxy for --url, and prints the proxy's own URL. Point your clients or your
    tests there. It ends on Ctrl-C or SIGTERM, or when COMMAND does. COMMAND gets that URL in
    $WATCH_URL, and in place of {url}.
    """
    hold_first_signal()
    configuration = Configuration(flags)
    out = configuration.out
    recordings = [Path(word) for word in words] if har else []
    if har:
        given = {"port": port, "tls_cert": tls_cert, "tls_key": tls_key}
        _check_recordings(recordings, out, given | {name: flags[name] for name in _OF_THE_PROXY})
    files.make_room(out, files.OF_A_RUN)

    from stationcheck.configuration.watching import relay_of, watcher_of
    from stationcheck.watch.commands import watch_proxy, watch_recordings

    if har:
        watcher = watcher_of(configuration, only, shows_content=show_content)
        return watch_recordings(watcher, recordings, out)
    if words and not shutil.which(words[0]):
        hint = " For a recording, give --har." if words[0].lower().endswith(".har") else ""
        raise UsageError(f'There is no command "{words[0]}".{hint}')
    watcher = watcher_of(configuration, only, shows_content=show_content)
    return watch_proxy(watcher, relay_of(configuration, port or 0, tls_cert, tls_key), words, out)


def _check_recordings(recordings: list[Path], out: Path, of_the_proxy: dict[str, object]) -> None:
    for name, value in of_the_proxy.items():
        if value is not None:
            raise UsageError(f"--{name.replace('_', '-')} is for the proxy, which --har lacks.")
    if not recordings:
        raise UsageError("--har needs at least one file.")
    for file in recordings:
        if _is_in(out, str(file)):
            raise UsageError(f"The new report would replace that of {file}. Give another --out.")
