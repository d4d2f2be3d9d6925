"""What `doctor` found, for a person."""

from stationcheck.engine.authoring.examination import Finding, Health
from stationcheck.engine.commands.doctor import Diagnosis, Gap
from stationcheck.engine.verdicts.judge import Outcome
from stationcheck.report.bodies import evidence_lines
from stationcheck.report.findings import show_log_tail
from stationcheck.report.rerun import run_command
from stationcheck.report.terminal import STYLES, Terminal
from stationcheck.report.wording import count

_STYLES = {Health.OK: "green", Health.NOTE: "yellow", Health.PROBLEM: "bold red"}
_HEALTH_WIDTH, _STEP_WIDTH = 9, 10


def show_finding(terminal: Terminal, finding: Finding) -> None:
    health = (finding.health.ljust(_HEALTH_WIDTH), _STYLES[finding.health])
    terminal.table([(finding.step, finding.text)], _STEP_WIDTH, lead=health)
    details = [line for evidence in finding.evidence[-1:] for line in evidence_lines(evidence)]
    details += [("to fix", finding.advice)] if finding.advice else []
    terminal.table(details, _STEP_WIDTH, indent=_HEALTH_WIDTH, style="dim")


def show_diagnosis(terminal: Terminal, diagnosis: Diagnosis) -> None:
    if diagnosis.outcome is not Outcome.PASSED:
        show_log_tail(terminal, diagnosis.server_log)
        terminal.line()
        why = "Interrupted." if diagnosis.interrupted else "Fix that, and run doctor again."
        terminal.prose(("NOT READY", STYLES[diagnosis.outcome]), f" {why}")
        return
    gaps = diagnosis.gaps
    if gaps:
        terminal.line()
        terminal.prose("Missing, with what each would unlock alone (+ together with others):")
        rows = [(gap.feature, _worth(gap)) for gap in gaps]
        terminal.table(rows, max(len(name) for name, _ in rows), indent=2)
    terminal.line()
    for feature, cases in diagnosis.skipped.items():
        terminal.prose(f"A run skips {count(cases, 'case')} for want of {feature}, and can pass.")
    partly = f", and {diagnosis.partly_judgeable} in part" if diagnosis.partly_judgeable else ""
    terminal.prose(
        ("READY", STYLES[diagnosis.outcome]),
        f" {diagnosis.judgeable} of the {diagnosis.with_cases} clauses that have cases can be"
        f" judged in full{partly}. Next:",
    )
    without = ("--without", ",".join(sorted(gap.feature for gap in gaps))) if gaps else ()
    terminal.line(run_command(*diagnosis.flags, *without), indent=2)


def _worth(gap: Gap) -> str:
    shared = f" (+{gap.shares})" if gap.shares else ""
    return f"{count(gap.unlocks, 'clause') + shared:<17} {gap.cause}"
