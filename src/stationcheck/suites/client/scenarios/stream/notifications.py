"""A notification has one effect for each source (Client Sync §3.1.2)."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import RESTART_OR_NOT, restarting
from stationcheck.suites.client.actors.scripted_station.cast import now


@scenario(
    vector="deliveries",
    judges=restarting("CS-3.1.2-2", needs=["notifications"]),
    variants=RESTART_OR_NOT,
)
async def repeated_notification(case: ClientCase, restart: bool) -> None:
    """A source that is announced again, in a delta or a baseline, has no second effect."""
    station, realm = case.station, case.station.realm()
    client = await case.synced()
    first, second = (station.mention(realm, row["event"]) for row in realm.main.post(2))
    station.announce(realm)
    view = await client.after(told := station.notify(first))
    ran = view.handled("notification", first["id"])
    job = view.in_list("handled", id=first["id"])
    given(view.expect(ran == 1, "a notification to be handled once", f"{ran} times", job))
    if restart:
        await client.restart()
    station.notify(first)
    again = station.notify(first | {"data": first["data"] | {"updated_at": now(1000)}})
    await client.receive(again)
    station.feed.invalidate()
    await client.sync()
    view = await client.after(station.notify(second), told, again)
    ran, job = view.handled("notification", first["id"]), view.in_list("handled", id=first["id"])
    expected = "one effect for a notification that is announced again"
    case.check("CS-3.1.2-2", view.expect(ran == 1, expected, f"{ran} effects", job))
    ran, job = view.handled("notification", second["id"]), view.in_list("handled", id=second["id"])
    given(view.expect(ran, "a later one to be handled", "never", job))
