"""The end of a command that has judged a target: its files, and its last words."""

from pathlib import Path

from stationcheck.engine.settings import Transcripts
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report.findings import show_findings
from stationcheck.report.publishing import publish, transcripts_of
from stationcheck.report.summary import show_summary
from stationcheck.report.terminal import Terminal


def conclude(terminal: Terminal, run: Run, out: Path, transcripts: Transcripts) -> int:
    """Call it under our signal handlers, so that a second Ctrl-C cannot cost the report."""
    try:
        publish(run, out, transcripts_of(run, transcripts))
    finally:
        show_findings(terminal, run)
    show_summary(terminal, run, out)
    return run.judgement.outcome.exit_code
