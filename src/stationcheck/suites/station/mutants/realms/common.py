"""What several mutants share."""

from stationcheck.suites.station.reference.realms.access import Access, View


def everything(access: Access, account: str, realm_id: str) -> list[View]:
    """The reader's own views, and one from position 0 of every other stream of the Realm."""
    own = {view.stream: view for view in access.views(account, realm_id)}
    query = "SELECT stream, next_position, head FROM streams WHERE realm_id = ? AND next_position"
    rows = access.database.execute(f"{query} ORDER BY stream", (realm_id,))
    return [own.get(stream) or View(account, stream, 0, *tip) for stream, *tip in rows]
