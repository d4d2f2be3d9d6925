"""Every file of one run, from its one record."""

import os
from dataclasses import replace
from pathlib import Path

from stationcheck.engine.settings import Transcripts
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.jsondata import JsonObject
from stationcheck.report import files
from stationcheck.report.authorship import LOG_ENDING
from stationcheck.report.har import har_of
from stationcheck.report.html_page import html_report
from stationcheck.report.junit import junit_xml
from stationcheck.report.markdown import markdown_summary
from stationcheck.report.rerun import storable_flags
from stationcheck.report.stored import run_to_json

RENDERERS = {files.JUNIT: junit_xml, files.MARKDOWN: markdown_summary, files.HTML: html_report}


def transcripts_of(run: Run, which: Transcripts) -> JsonObject | None:
    """By the final records: a habit that every case shows has been trimmed to the first."""
    everything = which is Transcripts.ALL
    return har_of(record for record in run.judgement.cases if everything or record.went_wrong)


def publish(run: Run, out: Path, har: JsonObject | None) -> None:
    # It was cleared at the start, so the server's command has written that file itself.
    if run.target.log and os.path.lexists(out / run.target.log):
        run = replace(run, target=replace(run.target, log=None))
    stored = replace(run, flags=storable_flags(run.flags), has_har=bool(har))
    texts = {name: render(stored) for name, render in RENDERERS.items()}
    if har:
        texts[files.HAR] = files.json_text(har)
    if run.target.log and run.server_log is not None:
        texts[run.target.log] = _ended(run.server_log)
    texts[files.REPORT] = files.json_text(run_to_json(stored))
    files.write_reports(out, texts)


def _ended(log: str) -> str:
    """By its last line a later run knows it from a log that a server wrote, or added to."""
    return log + ("\n" if log and not log.endswith("\n") else "") + LOG_ENDING
