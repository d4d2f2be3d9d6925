"""stationcheck report diff, merge, render, claim, trace and accept"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stationcheck.cli import options
from stationcheck.cli.reporting import Flags, ReportingCommand
from stationcheck.configuration.merged import Configuration
from stationcheck.errors import UsageError
from stationcheck.report import files

if TYPE_CHECKING:
    from stationcheck.engine.verdicts.run_record import Run
    from stationcheck.spec.chapters import Chapter

_FORMATS = {"junit": files.JUNIT, "markdown": files.MARKDOWN, "html": files.HTML}


def _report_file(text: str) -> Path:
    """A report is named by its report.json, or by the folder that holds it."""
    if not text:
        raise UsageError("The name of a report is empty. Is the variable that you passed unset?")
    return Path(text, files.REPORT) if Path(text).is_dir() else Path(text)


@click.group()
def report() -> None:
    """Compare, merge and render stored reports, make a claim or a trace, or accept failures.

    A REPORT is a report.json, or the folder that holds one.
    """


@report.command()
@click.argument("old")
@click.argument("new")
def diff(*, old: str, new: str) -> int:
    """List regressions, fixes and lost coverage. Exit 1 on the first or the last."""
    from stationcheck.report.diff_summary import show_diff
    from stationcheck.report.diffing import changes_between, outcome_of
    from stationcheck.report.stored import read_run
    from stationcheck.report.terminal import Terminal

    runs = read_run(_report_file(old)), read_run(_report_file(new))
    changes = changes_between(*runs)
    show_diff(Terminal(), *runs, changes)
    return outcome_of(runs[1], changes).exit_code


def _merged_out(flags: Flags) -> Path:
    out, names = Configuration(flags).out, filter(None, flags["reports"] or ())
    if (out / files.REPORT).resolve() in {_report_file(name).resolve() for name in names}:
        raise UsageError(
            f"The merged report would replace a shard's, in {out}. Give another --out."
        )
    return out


@report.command(
    cls=ReportingCommand,
    remove_old=lambda flags: files.remove_ours(_merged_out(flags), files.OF_A_RUN),
)
@click.argument("reports", metavar="REPORT...", nargs=-1)
@options.setting_flags("out")
def merge(**flags: Any) -> int:
    """Judge the reports of all shards as one run, and exit as that run would."""
    out, reports = _merged_out(flags), flags["reports"]
    files.make_room(out, files.OF_A_RUN)
    if not reports:
        raise UsageError("Name the report of each shard.")

    from stationcheck.report import merging
    from stationcheck.report.findings import show_findings
    from stationcheck.report.publishing import publish
    from stationcheck.report.stored import read_run
    from stationcheck.report.summary import show_judged, show_summary
    from stationcheck.report.terminal import Terminal

    sources = [_report_file(name) for name in reports]
    merged = merging.merge([(source, read_run(source)) for source in sources])
    publish(merged, out, merging.transcripts_beside(sources))
    terminal = Terminal()
    show_judged(terminal, merged)
    show_findings(terminal, merged)
    show_summary(terminal, merged, out)
    return merged.judgement.outcome.exit_code


@report.command()
@click.argument("source", metavar="REPORT")
@click.option(
    "--format",
    "only",
    type=click.Choice(["text", *_FORMATS], case_sensitive=False),
    help="Print this format, and write no file.",
)
@click.option("--out", metavar="DIR", callback=options.as_path, help="[default: beside the report]")
def render(*, source: str, only: str | None, out: Path | None) -> int:
    """Write a stored report's JUnit XML, Markdown and HTML again. Exit 0 whatever its outcome."""
    from stationcheck.report.findings import show_findings
    from stationcheck.report.publishing import RENDERERS
    from stationcheck.report.stored import read_run
    from stationcheck.report.summary import show_judged, show_summary
    from stationcheck.report.terminal import Terminal

    if only and out:
        raise UsageError("--format prints, and --out writes files: give one of them.")
    file, terminal = _report_file(source), Terminal()
    run, folder = read_run(file), out or file.parent
    if not only and (folder / files.REPORT).exists() and not (folder / files.REPORT).samefile(file):
        raise UsageError(f"{folder} holds the report of another run. Give another --out.")
    if only == "text":
        show_judged(terminal, run)
        show_findings(terminal, run)
        show_summary(terminal, run, None)
    elif only:
        click.echo(RENDERERS[_FORMATS[only]](run).encode(), nl=False)
    else:
        files.make_room(folder, RENDERERS)
        files.write_reports(folder, {name: renderer(run) for name, renderer in RENDERERS.items()})
        terminal.line(f"Wrote {', '.join(str(folder / name) for name in RENDERERS)}")
    return 0


@report.command()
@click.argument("source", metavar="[REPORT]", required=False)
@click.option("--implementation", metavar="NAME", help="[default: what the target calls itself]")
@click.option("--version", metavar="TEXT", help="The implementation's.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "json"], case_sensitive=False),
    default="markdown",
    show_default=True,
)
def claim(*, source: str | None, implementation: str | None, version: str | None, form: str) -> int:
    """Print a conformance claim: the official vectors that passed, failed and were not run.

    The report is by default the last run's. Exit 0 whatever its outcome.
    """
    from stationcheck.report.claim import claim_markdown, claim_of
    from stationcheck.report.stored import read_run

    run = read_run(_report_file(str(Configuration({}).out) if source is None else source))
    claimed = claim_of(run, implementation, version)
    text = files.json_text(claimed) if form == "json" else claim_markdown(run, claimed)
    click.echo(text.encode(errors="replace"), nl=False)
    if not version and not run.target.embedded:
        click.echo("A claim names the implementation's version: give --version.", err=True)
    return 0


@report.command()
@click.argument("sources", metavar="[REPORT]...", nargs=-1)
@click.option("--spec", metavar="DIR", help="A checkout, or a folder with the chapters' text.")
@options.setting_flags("edition", "out")
def trace(*, sources: tuple[str, ...], **flags: Any) -> int:
    """Write the chapters of --spec as trace.html, with each sentence coloured by its clauses.

    The colours show the verdicts of the reports, one for each suite, or else what we can test.
    """
    from stationcheck.engine.authoring.installed import SUITES
    from stationcheck.engine.commands.loading import load_suite
    from stationcheck.report.stored import read_run
    from stationcheck.report.terminal import Terminal
    from stationcheck.report.trace_page import trace_page
    from stationcheck.spec.chapters import read_chapters

    configuration = Configuration(flags).checked()
    checkout, out = configuration.get("spec"), configuration.out
    if not (chapters := read_chapters(checkout) if checkout else []):
        lacks = f"{checkout} has none of them" if checkout else "stationcheck holds none"
        raise UsageError(f"Give --spec a checkout with the text of the chapters: {lacks}.")
    runs = [read_run(_report_file(name)) for name in sources]
    if len({run.suite for run in runs}) < len(runs):
        raise UsageError("Two reports are of one suite. Give one, or `report merge` its shards.")
    edition = _edition_to_trace(configuration.get("edition"), chapters, runs)
    suites = [load_suite(name, None, edition) for name in SUITES.working]
    files.make_room(out, [files.TRACE])
    files.write_reports(out, {files.TRACE: trace_page(chapters, suites, runs)})
    Terminal().line(f"Wrote {out / files.TRACE}")
    return 0


def _edition_to_trace(given: str | None, chapters: list["Chapter"], runs: list["Run"]) -> str:
    """A verdict of one edition must not colour the sentences of another."""
    from stationcheck.engine.authoring.installed import SUITES
    from stationcheck.spec.chapters import edition_of_text

    edition = given or edition_of_text(chapters)
    for run in runs:
        if SUITES[run.suite].has_editions and run.edition != edition:
            cause = f"The {run.suite} report is of the edition {run.edition}, the text of {edition}"
            anyway = f"to trace it all the same, give --edition {run.edition}"
            raise UsageError(f"{cause}. Run again with this --spec or, {anyway}.")
    return edition


@report.command()
@click.argument("source", metavar="[REPORT]", required=False)
@click.option("--reason", metavar="TEXT", help="For new entries.  [default: what the run saw]")
@options.setting_flags("known_failures", "spec")
def accept(*, source: str | None, reason: str | None, **flags: Any) -> int:
    """Write or update the known-failures file, so that this report's run would pass.

    It adds what failed or was untested, removes what is stale, and keeps reasons and comments.
    The report is by default the last run's, and the file known-failures.yaml.
    """
    from stationcheck.report import accepting
    from stationcheck.report.stored import read_run
    from stationcheck.report.terminal import Terminal

    configuration = Configuration(flags)
    run = read_run(_report_file(str(configuration.out) if source is None else source))
    suite = Configuration(flags | {"suite": run.suite}).load_suite(run.edition)
    file = configuration.get("known_failures", Path("known-failures.yaml"))
    was_its_own = flags["known_failures"] or (run.known and Path(run.known.file) == file)
    if run.target.embedded and file.exists() and not was_its_own:
        raise UsageError(
            f"That run judged the embedded reference, and {file} is about yours. Run against yours."
        )
    update = accepting.accept(run, suite, file, reason and reason.strip())
    accepting.show_update(Terminal(), update, file, is_in_use=run.known is not None)
    return 0
