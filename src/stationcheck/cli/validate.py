"""stationcheck validate"""

import sys
from typing import TYPE_CHECKING, Any

import click

from stationcheck.cli import common
from stationcheck.cli.ctrl_c import ending_at_once
from stationcheck.errors import UsageError, printable

if TYPE_CHECKING:
    from stationcheck.spec.bundle import Spec


@click.command()
@click.argument("names", metavar="[FILE|FOLDER|-]...", nargs=-1)
@click.option(
    "--schema",
    required=True,
    metavar="FILE|ID[#FRAGMENT]",
    help="A schema file, or the id of a registered schema.",
)
@click.option(
    "--ref",
    "references",
    metavar="[URL=]DIR",
    multiple=True,
    help="Look here for the $id that a $ref names, or for what is under URL. May be repeated.",
)
@click.option("--no-formats", is_flag=True, help="Do not assert `format`.")
@click.option("--canonical", is_flag=True, help="Also demand Arkret's canonical form.")
@click.option(
    "--as",
    "syntax",
    type=click.Choice(["json", "ndjson", "yaml"], case_sensitive=False),
    help="How to read the input.  [default: by its name, or else json]",
)
@common.findings_format
@common.with_config_flags(
    click.option("--spec", metavar="DIR", help="A checkout in which to look up a schema's id."),
    click.option("--edition", metavar="NAME", help="That of our own schemas: base or 2026-10."),
)
@ending_at_once()
def validate(
    *,
    names: tuple[str, ...],
    schema: str,
    references: tuple[str, ...],
    no_formats: bool,
    canonical: bool,
    syntax: str | None,
    form: str,
    **flags: Any,
) -> int:
    """Validate JSON, NDJSON and YAML against a JSON Schema. No network is ever used.

    Exit 1 for an invalid or unparsable document, and 2 for a broken schema or a missing file.
    """
    from stationcheck.diagnostics import output
    from stationcheck.diagnostics.finding import Severity, counted, tally
    from stationcheck.validate.checking import RULES, STDIN, Checker
    from stationcheck.validate.choosing import choose_schema

    def load_spec() -> "Spec":
        from stationcheck.configuration.merged import Configuration
        from stationcheck.spec.bundle import Spec

        configuration = Configuration(flags).checked()
        return Spec(configuration.get("spec"), configuration.get("edition"))

    if not names and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("Name the files or folders to validate, or pipe a document in.")
    chosen = choose_schema(schema, references, load_spec, formats=not no_formats)
    checker = Checker(chosen, canonical, syntax)
    counts = output.show(checker.check_all(names or [STDIN]), form, RULES)
    for remark in chosen.remarks:
        click.echo(printable(remark), err=True)
    if form == "text":
        checked = f"{counted(checker.documents, 'document')} in {counted(checker.files, 'file')}"
        verdict = [
            *([] if counts[Severity.ERROR] else ["valid"]),
            *([tally(counts)] if counts else []),
        ]
        output.emit(f"{checked}: {', with '.join(verdict)}\n")
    if not checker.documents and not checker.unreadable:
        raise UsageError("There was no document to validate.")
    return 2 if checker.unreadable else int(bool(counts[Severity.ERROR]))
