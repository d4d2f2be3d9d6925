"""Typed current results: the Station's word, checked for scope and never computed (§5.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.timelines import Timelines
from stationcheck.suites.client.reference.store import Store


def check_sources(
    realm_id: str, heads: Sequence[JsonObject], results: Sequence[JsonObject]
) -> None:
    reached = {show_json(head["stream_ref"]): head["stream_position"] for head in heads}
    for result in results:
        source = result["source_stream_ref"]
        demand(source["realm_id"] == realm_id, "a current result has its source in another Realm")
        in_scope = result["selector"].get("scope_ref", source) == source
        demand(in_scope, "a current result is about another scope than its source")
        within = result["revision"]["stream_position"] <= reached.get(show_json(source), -1)
        demand(within, "a current result lies past its stream's head")


@dataclass
class Current:
    store: Store
    timelines: Timelines

    def apply(self, realm_id: str, current: JsonObject) -> None:
        self.check(realm_id, current)
        self.install(realm_id, current["entries"])

    def check(self, realm_id: str, current: JsonObject) -> None:
        demand(current["realm_id"] == realm_id, "current results are of another Realm")
        check_sources(realm_id, current["stream_heads"], current["entries"])
        for result in current["entries"]:
            self.check_commit(result)

    def check_commit(self, result: JsonObject) -> None:
        revision = result["revision"]
        known = self.timelines.commit_at(result["source_stream_ref"], revision["stream_position"])
        demand(known in (None, revision["commit_id"]), "a current result names another Commit")

    def install(self, realm_id: str, results: Sequence[JsonObject]) -> None:
        for result in results:
            selector, position = (
                show_json(result["selector"]),
                result["revision"]["stream_position"],
            )
            if self.supersedes(realm_id, selector, position):
                row = (realm_id, selector, position, show_json(result))
                self.store.execute("REPLACE INTO current_results VALUES (?, ?, ?, ?)", row)

    def supersedes(self, realm_id: str, selector: str, position: int) -> bool:
        query = (
            "SELECT 1 FROM current_results WHERE (realm_id, selector) = (?, ?) AND position >= ?"
        )
        return not self.store.value(query, realm_id, selector, position)

    def results(self, realm_id: str) -> list[JsonObject]:
        query = "SELECT result FROM current_results WHERE realm_id = ? ORDER BY selector"
        return self.store.documents(query, realm_id)
