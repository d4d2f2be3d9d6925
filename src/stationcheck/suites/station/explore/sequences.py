"""Generated steps, which the engine shrinks and saves if they show something new."""

import json
from dataclasses import dataclass

from stationcheck.arkret.registry import KeyRow, Registry
from stationcheck.engine.authoring.scenario import BadParameters, Case, generated_case
from stationcheck.engine.authoring.step_lists import StepList
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.errors import UsageError
from stationcheck.suites.station.actors.keys import NO_ORDINARY_ROW, creatable_rows, ordinary_row
from stationcheck.suites.station.explore.shrinking import Steps, simpler, tidied
from stationcheck.suites.station.scenarios.steps import steps as steps_scenario

SEQUENCES_IN_A_ROUND = 24
_UPHEAVALS_IN_A_ROUND = 2


async def play_sequences(
    registry: Registry, context: StrategyContext, number: int, *, shaken: bool = False
) -> list[CaseRecord]:
    """Those that are `shaken` disturb the whole Station, so they are fewer and take turns."""
    from stationcheck.suites.station.explore.generating import stories

    name, count = (
        ("upheavals", _UPHEAVALS_IN_A_ROUND) if shaken else ("sequences", SEQUENCES_IN_A_ROUND)
    )
    ordinary = ordinary_row(registry.rows)
    if ordinary is None:
        raise UsageError(f"Nothing can be explored: {NO_ORDINARY_ROW}.")
    others = creatable_rows(registry.rows)
    rows = [ordinary] * len(others) + others
    drawn = stories(rows, context.features, f"{context.seed}/{number}", count, shaken=shaken)
    sequences = [_Sequence(tidied(steps), row) for row, steps in drawn]
    cases = (each.case(f"{name}[{number}.{n}]") for n, each in enumerate(sequences))
    records = await in_turns(map(context.run_case, cases), 1 if shaken else context.jobs)
    await context.shrink(zip(sequences, records, strict=True))
    return records


@dataclass(frozen=True)
class _Sequence(StepList):
    row: KeyRow

    def case(self, case_id: str) -> Case:
        return generated_case(case_id, steps_scenario, row=self.row, steps=self.steps)

    def simpler(self) -> list["_Sequence"]:
        return [_Sequence(each, self.row) for each in simpler(self.steps) if self._can_play(each)]

    def vector(self, name: str, clause: str) -> str:
        return self._vector(name, clause, scenario="steps", row=json.dumps(self.row.pattern))

    def _can_play(self, steps: Steps) -> bool:
        try:
            steps_scenario.demands(row=self.row, steps=steps)
        except BadParameters:
            return False
        return True
