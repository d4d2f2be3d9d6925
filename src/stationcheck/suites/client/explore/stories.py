"""Generated stories, which the engine shrinks and saves if they show something new."""

from random import Random

from stationcheck.engine.authoring.scenario import Case, generated_case
from stationcheck.engine.authoring.step_lists import StepList
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.records import CaseRecord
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


class _Story(StepList):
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
        return self._vector(name, clause, suite="client", scenario="story")
