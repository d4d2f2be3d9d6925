"""stationcheck lint"""

from pathlib import Path
from typing import Any

import click

from stationcheck.cli import common, options
from stationcheck.cli.ctrl_c import ending_at_once
from stationcheck.configuration.merged import Configuration
from stationcheck.errors import printable


@click.command()
@click.argument("path", required=False, callback=options.as_path)
@click.option(
    "--against",
    metavar="OLD",
    callback=options.as_path,
    help="An older checkout: show what has changed, and only the findings that are new.",
)
@click.option(
    "--partial", is_flag=True, help="PATH is a part of a checkout: what it lacks is one note."
)
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@common.findings_format
@options.setting_flags("disable")
@ending_at_once()
def lint(
    *, path: Path | None, against: Path | None, partial: bool, strict: bool, form: str, **flags: Any
) -> int:
    """Check a specification's registries, schemas, vectors and fixtures.

    PATH is a checkout of the Arkret specification, its artifacts folder, or one registry file. By
    default it is stationcheck's own folders. `stationcheck explain RULE` says what a rule demands.
    """
    from stationcheck.diagnostics import output
    from stationcheck.diagnostics.finding import Severity, counted, tally
    from stationcheck.lint import linting
    from stationcheck.lint.rules import RULES
    from stationcheck.spec.documents import bundled_root

    disabled = Configuration(flags).checked().get("disable", ())
    linted = linting.lint(path or bundled_root(), against, disabled, partial=partial)
    summaries = {rule.id: rule.summary for rule in RULES.values()}
    counts = output.show(linted.findings, form, summaries)
    if form == "text":
        where = f"{counted(linted.files, 'file')} of {path or 'stationcheck itself'}"
        old = ""
        if linted.old_findings:
            old = f", besides {linted.old_findings:,} that {against} has too"
        off = f". Switched off: {', '.join(disabled)}" if disabled else ""
        checked = path if path and path.is_file() else where
        output.emit(printable(f"{checked}: {tally(counts)}{old}{off}") + "\n")
    return int(bool(counts[Severity.ERROR] or (strict and counts[Severity.WARNING])))
