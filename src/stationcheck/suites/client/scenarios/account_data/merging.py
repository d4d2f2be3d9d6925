"""The retry loop after a conflict (Account Data §5.2)."""

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import JsonObject, same_json
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import given_shown
from stationcheck.suites.client.actors.evidence import Shown, expect, requests_after
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.written import Written


@scenario(
    vector="revisions",
    judges=["AD-5.2-5"],
    variants=for_each("rival", ["edits", "edits_again", "creates", "deletes", "deletes_a_member"]),
)
async def merged_retry(case: ClientCase, rival: str) -> None:
    """A write that loses a race is made once more, on the winner's value and revision."""
    client, station, key = await case.synced(), case.station, case.key()
    registers = station.registers
    if rival != "creates":
        await given_shown(case, client, registers.by_laptop(key, case.value() | case.value()))

    async def overtake(call: Call, serve: Serve) -> Answer:
        for _ in range(3):  # so that the next revision cannot be guessed
            value = registers[key].value or {}
            left = dict(list(value.items())[1:]) if rival == "deletes_a_member" else value
            registers.publish(registers.by_laptop(key, left | case.value()))
        if rival == "deletes":
            registers.publish(registers.by_laptop(key, None))
        winners.append(registers[key])
        return serve(call)

    winners, edit = list[Entry](), case.value()
    race = station.on(Op.REPLACE, overtake, times=2 if rival == "edits_again" else 1)
    outcome = await client.ask("write", key=key, set=edit)
    given(expect(race.calls, "a PUT for write", "none"))
    for attempt, (lost, winner) in enumerate(zip(race.calls, winners, strict=True)):
        retries = station.calls(Op.REPLACE, since=lost)
        # A client may limit its retries, if it says that it has given up.
        if retries or not attempt or outcome.refused is None:
            _judge_retry(case, lost, winner, retries, edit)
    taken = [put for put in station.calls(Op.REPLACE) if put.accepted]
    expected, actual = "one accepted write for one edit", f"{len(taken)} accepted writes"
    case.check("AD-5.2-5", expect(len(taken) < 2, expected, actual, *taken, at=URL))


def _judge_retry(
    case: ClientCase, lost: Call, winner: Entry, retries: list[Call], edit: JsonObject
) -> None:
    expected = f"a new PUT that expects revision {winner.revision}"
    since = requests_after(case.station, lost)
    case.require("AD-5.2-5", expect(retries, expected, "no PUT after the conflict", lost, since))
    at = retries[0].in_event("payload", "expected_server_revision")
    named = retries[0].payload["expected_server_revision"]
    case.require(
        "AD-5.2-5",
        expect(
            named == winner.revision, expected, f"one that expects {named}", lost, retries[0], at=at
        ),
    )
    written = Written(case.station.cast, retries[0])
    merged, due = written.value, (winner.value or {}) | edit
    given(expect(merged is not None, "a value that opens", "one that does not", retries[0]))
    case.check(
        "AD-5.2-5",
        expect(
            same_json(merged, due),
            "the winner's value with the edit, as the retry after a conflict",
            "a write that drops, changes or revives a member",
            lost,
            retries[0],
            Shown("the merge that was due", due),
            written.unlike(due),
        ),
    )
