"""The rules for a person: `list rules` and `explain RULE`."""

from stationcheck.lint.rules import RULES, Rule
from stationcheck.report.terminal import Terminal


def show_rules(terminal: Terminal) -> None:
    rows = [(rule.id, f"{rule.severity:<7}  {rule.summary}") for rule in RULES.values()]
    terminal.table(rows, name_width=max(map(len, RULES)))


def show_rule(terminal: Terminal, rule: Rule, *, after_its_clause: bool) -> None:
    if after_its_clause:
        terminal.line()
    terminal.line((rule.id, "bold"), f"  a rule of lint, severity {rule.severity}")
    terminal.prose(rule.summary, indent=2)
    terminal.line()
    terminal.prose(rule.explanation)
    terminal.line()
    terminal.line(f'To switch it off, put disable = ["{rule.id}"] into stationcheck.toml.')
