"""Generated steps. A failure is shrunk, and saved as a vector that `run` replays."""

import json
import time
from dataclasses import replace

from stationcheck.arkret.registry import KeyRow, Registry
from stationcheck.engine.authoring.scenario import BadParameters, generated_case
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.commands.exploring import found_name
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.records import CaseRecord, Verdict
from stationcheck.errors import UsageError
from stationcheck.suites.station.actors.keys import NO_ORDINARY_ROW, creatable_rows, ordinary_row
from stationcheck.suites.station.explore.shrinking import Steps, simpler, tidied
from stationcheck.suites.station.scenarios.steps import steps as steps_scenario

SEQUENCES_IN_A_ROUND = 24
_SHRINKING_SECONDS = 60


async def play_sequences(
    registry: Registry, context: StrategyContext, number: int
) -> list[CaseRecord]:
    from stationcheck.suites.station.explore.generating import stories

    ordinary = ordinary_row(registry.rows)
    if ordinary is None:
        raise UsageError(f"Nothing can be explored: {NO_ORDINARY_ROW}.")
    others = creatable_rows(registry.rows)
    rows = [ordinary] * len(others) + others
    drawn = stories(rows, context.features, f"{context.seed}/{number}", SEQUENCES_IN_A_ROUND)
    plays = (_play(context, f"sequences[{number}.{n}]", row, s) for n, (row, s) in enumerate(drawn))
    records = await in_turns(plays, context.jobs)
    failed = [pair for pair in zip(drawn, records, strict=True) if pair[1].verdict is Verdict.FAIL]
    if not failed:
        return records
    (row, steps), record = min(failed, key=lambda pair: len(pair[0][1]))
    return [await _saved(context, row, tidied(steps), record)]


async def _play(context: StrategyContext, case_id: str, row: KeyRow, steps: Steps) -> CaseRecord:
    return await context.run_case(generated_case(case_id, steps_scenario, row=row, steps=steps))


def _is_playable(row: KeyRow, steps: Steps) -> bool:
    try:
        steps_scenario.demands(row=row, steps=steps)
    except BadParameters:
        return False
    return True


async def _saved(
    context: StrategyContext, row: KeyRow, steps: Steps, record: CaseRecord
) -> CaseRecord:
    name = found_name(context.seed)
    clause = next(result.clause for result in record.results if result.verdict is Verdict.FAIL)
    give_up = time.monotonic() + _SHRINKING_SECONDS
    candidates = simpler(steps)
    while candidates and time.monotonic() < give_up:
        tried = [each for each in candidates[: context.jobs] if _is_playable(row, each)]
        del candidates[: context.jobs]
        records = await in_turns((_play(context, name, row, each) for each in tried), context.jobs)
        for shorter, its_record in zip(tried, records, strict=True):
            if its_record.fails(clause):
                steps, record, candidates = shorter, its_record, simpler(shorter)
                break
    lines = [f"{{{', '.join(f'{member}: {value}' for member, value in s.items())}}}" for s in steps]
    folder = context.save_vector(name, _vector(name, clause, row, lines))
    description = f"Found by explore, and shrunk to: {' '.join(lines)}"
    rerun = ("run", name, "--spec", str(folder))
    return replace(record, id=name, description=description, rerun=rerun)


def _vector(name: str, clause: str, row: KeyRow, lines: list[str]) -> str:
    head = f"""\
format: 1
id: stationcheck.vector.explore.{name}.v1
name: {name}_vector
cases:
  - id: {name}
    description: Found by explore, where it failed {clause}.
    scenario: steps
    row: {json.dumps(row.pattern)}
    steps:
"""
    return head + "".join(f"      - {line}\n" for line in lines)
