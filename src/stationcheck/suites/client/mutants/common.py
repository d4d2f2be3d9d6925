"""What the mutants of several topics do."""

from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.realms.rows import Rows, link_of


def read_whole(rows: Rows, ref: JsonObject) -> None:
    page = rows.scan(ref, after_position=None)
    while page.truncated:
        page = rows.scan(ref, after_position=link_of(page.rows[-1]).position)


def has_gap(frame: JsonObject) -> bool:
    """A window has passed over rows. A first window does so as a rule, and does not count."""
    windows = (w for bucket in frame.get("realms", {}).values() for w in bucket.get("streams", ()))
    return "baseline" not in frame and any(window["limited"] for window in windows)
