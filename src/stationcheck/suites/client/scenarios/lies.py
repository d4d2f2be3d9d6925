"""Every forgery, through every carrier that can bring it."""

from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.stories.lies import CARRIERS, tell
from stationcheck.suites.client.actors.stories.stage import REALMS, STREAMS, Stage
from stationcheck.suites.client.actors.stories.step import Step
from stationcheck.suites.client.actors.stories.story import play


def _demands(about: str, carrier: str) -> Demands:
    own = CARRIERS[about][carrier]
    others = sorted({*own.forgeries.values()} - {own.clause})
    return Demands((own.clause,), frozenset(own.needs.split()), tuple(others), own.editions)


@scenario(
    vector="stories",
    judges=_demands,
    variants={f"{a},{c}": {"about": a, "carrier": c} for a in CARRIERS for c in CARRIERS[a]},
)
async def lies(case: ClientCase, about: str, carrier: str) -> None:
    """Each forgery is offered twice, beside sound data, and none is ever believed."""
    own, stage, was_told = CARRIERS[about][carrier], None, False
    # Whole frames are refused, so those that tell of Realms bring news of all else as well.
    features = case.features - {"contacts"} if "realms" in own.needs else own.needs.split()
    for number, forgery in enumerate(own.forgeries_in(case.edition)):
        # A client that has failed closed, or is at fault, would show nothing of the next lie.
        if not (stage and await stage.settle()):
            stage = await Stage.open(case, features)
            await play(stage, [own.control] if own.control else [])
        place = {"realm": REALMS[number % 2], "stream": STREAMS[number % 3]}
        step = Step(
            "lie", count=number // 2 + 1, about=about, carrier=carrier, forgery=forgery, **place
        )
        was_told |= await tell(stage, step)
        if not was_told:
            case.not_applicable(own.clause, "The client does not read what this carrier brings.")
            return
    assert stage
    await stage.settle()
    case.held([own.clause])
