"""What the scripted Station does, in words, for the steps that a report shows."""

from collections.abc import Iterator

from stationcheck.engine.http.transcript import narrate
from stationcheck.jsondata import JsonObject

_MOST_NAMED = 2


def tell(what: str) -> None:
    narrate("our Station", what)


def change(key: str, revision: int, *, is_live: bool) -> str:
    return f"revision {revision} of {key}" + ("" if is_live else " (a deletion)")


def news_in(frame: JsonObject) -> str:
    return ", ".join(_news(frame)) or "no data"


def _news(frame: JsonObject) -> Iterator[str]:
    if "kind" in frame:
        yield f"the kind {frame['kind']}"
    changes = [*_changes(frame.get("account_data", {}))]
    yield from changes if len(changes) <= _MOST_NAMED else _counted(changes, "account-data row")
    for bucket in frame.get("realms", {}).values():
        is_preview = any(window.get("preview_only") for window in bucket.get("streams", ()))
        rows = _counted(bucket.get("committed_events", []), "Realm row")
        yield from (each + " (with a preview)" * is_preview for each in rows)
        yield from _counted(bucket.get("current", {}).get("entries", []), "current result")
        if roster := bucket.get("member_roster"):
            yield "a partial roster" if roster["limited"] else "a whole roster"
    page = frame.get("to_device", {})
    yield from _counted(page.get("deliveries", []), "to-device item")
    yield from (f"to_device.{flag}" for flag in ("limited", "lost") if page.get(flag))
    yield from _counted(frame.get("notifications", {}).get("items", []), "notification")
    for item in frame.get("agent_draft_pending_intents", {}).get("items", ()):
        state = "removed" if item["action"] == "remove" else item["value"]["state"]
        yield f"an intent that is {state}"


def _changes(data: JsonObject) -> Iterator[str]:
    for payload in (event["payload"] for event in data.get("events", ())):
        revision = payload["expected_server_revision"] + 1
        yield change(payload["key"], revision, is_live="tombstone" not in payload)
    for rows in data.get("station_cas", {}).values():
        for row in rows:
            yield change(row["account_data_key"], row["revision"], is_live="content" in row)


def _counted(items: list[str] | list[JsonObject], noun: str) -> list[str]:
    return [f"{len(items)} {noun}{'s' * (len(items) > 1)}"] if items else []
