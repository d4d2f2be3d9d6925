"""Generated stories, which the engine shrinks and saves if they show something new."""

from dataclasses import dataclass
from random import Random

from stationcheck.engine.authoring.scenario import Case, generated_case
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.explore.generating import draw_story
from stationcheck.suites.client.scenarios.stories import story

STORIES_IN_A_ROUND = 16

_ESSENTIAL = ("do", "about", "carrier", "forgery")


async def play_stories(context: StrategyContext, number: int) -> list[CaseRecord]:
    random = Random(f"{context.seed}/{number}")
    stories = [_Story(draw_story(random, context.features)) for _ in range(STORIES_IN_A_ROUND)]
    cases = (each.case(f"stories[{number}.{n}]") for n, each in enumerate(stories))
    records = await in_turns(map(context.run_case, cases), context.jobs)
    await context.shrink(zip(stories, records, strict=True))
    return records


@dataclass(frozen=True)
class _Story:
    steps: list[JsonObject]

    @property
    def size(self) -> int:
        return len(self.steps)

    @property
    def summary(self) -> str:
        return " ".join(self._lines())

    def case(self, case_id: str) -> Case:
        return generated_case(case_id, story, steps=self.steps)

    def simpler(self) -> list["_Story"]:
        """Without a run of steps, the longest first, and then with a member at its default."""
        steps, simpler, length = self.steps, [], len(self.steps) // 2
        while length:
            simpler += [steps[:at] + steps[at + length :] for at in range(0, len(steps), length)]
            length //= 2
        for at, step in enumerate(steps):
            for name in (each for each in step if each not in _ESSENTIAL):
                plainer = {member: value for member, value in step.items() if member != name}
                simpler.append([*steps[:at], plainer, *steps[at + 1 :]])
        return [_Story(each) for each in simpler]

    def vector(self, name: str, clause: str) -> str:
        head = f"""\
format: 1
suite: client
id: stationcheck.vector.explore.{name}.v1
name: {name}_vector
cases:
  - id: {name}
    description: Found by explore, where it failed {clause}.
    scenario: story
    steps:
"""
        return head + "".join(f"      - {line}\n" for line in self._lines())

    def _lines(self) -> list[str]:
        members = (", ".join(f"{name}: {v}" for name, v in step.items()) for step in self.steps)
        return [f"{{{each}}}" for each in members]
