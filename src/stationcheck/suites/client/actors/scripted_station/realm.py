"""A Realm: its streams and current results, and the buckets and snapshots that tell of them."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from stationcheck.arkret.protocol.events import REALM_CREATE
from stationcheck.arkret.protocol.ids import renamed, stream_ref
from stationcheck.arkret.protocol.signed_objects import ASSERTION, SNAPSHOT
from stationcheck.arkret.registry import History
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.actors.scripted_station.cast import Cast, now
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row, id_of

PROFILE = {"kind": "realm_profile"}

_ASSERTION_LIFETIME_MS = 300_000


def result_of(row: Row, selector: JsonObject, value: Any) -> JsonObject:
    commit = row["commit"]
    return {
        "selector": selector,
        "source_stream_ref": commit["stream_ref"],
        "revision": {name: commit[name] for name in ("commit_id", "stream_position")},
        "value": value,
    }


class Realm:
    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        created = cast.peer.event(
            REALM_CREATE, {"kind": "realm_genesis"}, {"salt": secrets.token_hex(8)}
        )
        self.id = renamed("realm", created["event_id"])
        self.main = Chain(cast, stream_ref(self.id), created["event_id"])
        self.chains = [self.main]
        self.results: list[JsonObject] = []
        self.snapshots: dict[str, JsonObject] = {}
        self.joined = True
        self.window_rows = 4
        self.gives_basis = True
        self.extras: JsonObject = {}
        """Further members of every bucket."""
        self.rewrite_bundle: Callable[[JsonObject], JsonObject] = lambda bundle: bundle
        self.last_bundle: JsonObject | None = None
        self.sign_snapshot: Callable[[JsonObject], JsonObject] = partial(cast.notary.sign, SNAPSHOT)
        self.main.commit(created)
        self.rename()

    @contextmanager
    def fork(self) -> Iterator[None]:
        """What is committed within never becomes part of the Realm."""
        results = self.results[:]
        with ExitStack() as stack:
            for chain in self.chains:
                stack.enter_context(chain.fork())
            yield
        self.results = results

    def rename(self, at: str | None = None) -> JsonObject:
        profile = {"title": f"Realm {secrets.token_hex(4)}"}
        return self.change(self.main, "ak.realm.profile", PROFILE, profile, at)

    def change(
        self,
        chain: Chain,
        kind: str,
        selector: JsonObject,
        value: JsonObject,
        at: str | None = None,
    ) -> JsonObject:
        """Commits an Event that changes a current result, and returns that result."""
        row = chain.commit(self.cast.peer.event(kind, chain.ref, value, at), committed_at=at)
        self.results.append(result := result_of(row, selector, value))
        return result

    def add_stream(self, kind: str) -> Chain:
        """A circle or a sidecar, with one Commit."""
        salt = {"salt": secrets.token_hex(8)}
        created = self.cast.peer.event(f"ak.{kind}.create", self.main.ref, salt)
        self.main.commit(created)
        ref = stream_ref(self.id, renamed(kind, created["event_id"]))
        self.chains.append(chain := Chain(self.cast, ref, self.main.authority_ref))
        self.chains.sort(key=lambda each: show_json(each.ref))
        chain.post(1)
        return chain

    def bucket(self, *, anew: bool = False, preview: bool = False) -> JsonObject:
        """The rows that no window has held yet or, `anew`, those of a first window."""
        if not self.joined:
            return {"unavailable": {"error_code": "not_found"}}
        starts = {
            chain: max(chain.floor, len(chain.rows) - self.window_rows, 0 if anew else chain.told)
            for chain in self.chains
        }
        anchors = {chain: start - 1 for chain, start in starts.items() if start > chain.floor}
        snapshot = self.snapshot(anchors) if anchors and self.gives_basis and not preview else None
        windows = [self._window(chain, start, snapshot, anew) for chain, start in starts.items()]
        for chain in self.chains:
            chain.told = len(chain.rows)
        tops = {chain: chain.top for chain in self.chains}
        current = {
            "realm_id": self.id,
            "governance_generation": 0,
            "stream_heads": [chain.head_at(top) for chain, top in tops.items()],
            "entries": self._current_at(tops),
        }
        rows = [row for chain, start in starts.items() for row in chain.rows[start:]]
        return {"streams": windows, "committed_events": rows, "current": current} | self.extras

    def _window(
        self, chain: Chain, start: int, snapshot: JsonObject | None, anew: bool
    ) -> JsonObject:
        passed_over = start > max(chain.floor, 0 if anew else chain.told)
        window = chain.anchor | {"limited": passed_over, "window_limit": 20, "complete": True}
        if start == 0:
            return window
        if snapshot is None or start == chain.floor:
            return window | {"preview_only": True}
        basis = {
            "anchor_position": start - 1,
            "anchor_commit_ref": id_of(chain.rows[start - 1]),
            "snapshot_ref": snapshot["snapshot_id"],
            "governance_generation": 0,
        }
        return window | {"window_start_basis": basis}

    def snapshot(self, heads: Mapping[Chain, int]) -> JsonObject:
        floors = [{"stream_ref": chain.ref, "oldest_position": chain.floor} for chain in heads]
        access = History.SINCE_JOIN if self.main.floor else History.ALL
        body = {
            "realm_id": self.id,
            "governance_generation": 0,
            "visible_stream_heads": [chain.head_at(at) for chain, at in heads.items()],
            "current_state_entries": self._current_at(heads),
            "retention_and_history_floor": {"history_access": access, "stream_floors": floors},
            "created_at": now(),
        }
        return self.keep(self.sign_snapshot(body))

    def keep(self, snapshot: JsonObject) -> JsonObject:
        return self.snapshots.setdefault(snapshot["snapshot_id"], snapshot)

    def newest_snapshot(self) -> JsonObject:
        return self.snapshot({chain: chain.top - chain.snapshot_lag for chain in self.chains})

    def _current_at(self, heads: Mapping[Chain, int]) -> list[JsonObject]:
        reached = {show_json(chain.ref): position for chain, position in heads.items()}
        latest = {
            show_json(result["selector"]): result
            for result in self.results
            if result["revision"]["stream_position"]
            <= reached.get(show_json(result["source_stream_ref"]), -1)
        }
        return list(latest.values())

    def bundle(self, nonce: str) -> JsonObject:
        notary, genesis = self.cast.notary, self.main.rows[0]
        facts = {
            "realm_id": self.id,
            "current_generation": 0,
            "current_service_id": notary.id,
            "realm_stream_head": self.main.head_at(self.main.top),
        }
        fresh = {
            "last_handoff_ref": None,
            "nonce": nonce,
            "expires_at": now(_ASSERTION_LIFETIME_MS),
        }
        history = {
            "genesis_event": genesis["event"],
            "genesis_commit": genesis["commit"],
            "authority_transitions": [],
            "current_route_record": {"service_id": notary.id},
            "bundle_issued_at": now(),
            "current_assertion": notary.sign(ASSERTION, facts | fresh),
        }
        bundle = self.rewrite_bundle(honest := facts | history)
        self.last_bundle = bundle if bundle is honest else self.last_bundle
        return bundle
