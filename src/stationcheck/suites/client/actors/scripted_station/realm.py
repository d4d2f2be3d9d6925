"""A Realm: its streams and current results, and the buckets and snapshots that tell of them."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from stationcheck.arkret import payloads
from stationcheck.arkret.editions import HISTORY_SNAPSHOTS
from stationcheck.arkret.protocol.events import MLS_GENESIS, REALM_CREATE
from stationcheck.arkret.protocol.ids import renamed, stream_ref
from stationcheck.arkret.protocol.signed_objects import ASSERTION, SNAPSHOT
from stationcheck.arkret.registry import History
from stationcheck.jsondata import JsonObject, present, show_json
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Notary, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.chains import (
    Chain,
    Row,
    generation_of,
    id_of,
)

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


def _member(actor: JsonObject) -> JsonObject:
    return {"kind": "member_state", "actor_id": actor}


def _container(ref: JsonObject) -> JsonObject:
    return {name: value for name, value in ref.items() if name != "realm_id"}


class Realm:
    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        creation = payloads.realm_creation(cast.notary.id, History.ALL)
        created = cast.peer.event(REALM_CREATE, {"kind": "realm_genesis"}, creation)
        self.id = renamed("realm", created["event_id"])
        self.main = Chain(cast, stream_ref(self.id), created["event_id"])
        self.chains = [self.main]
        self.results: list[JsonObject] = []
        self.snapshots: dict[str, JsonObject] = {}
        self.dependencies: dict[str, Row] = {}
        """The rows that a basis has named, by their Events' ids."""
        self.joined = True
        self.window_rows = 4
        self.gives_basis = True
        self.claimed_term: int | None = None
        """A lie: the term that each basis names."""
        self.extras: JsonObject = {}
        """Further members of every bucket."""
        self.transitions: list[JsonObject] = []
        """One for each handoff, as a bundle lists them."""
        self.rewrite_bundle: Callable[[JsonObject], JsonObject] = lambda bundle: bundle
        self.last_bundle: JsonObject | None = None
        self.sign_snapshot: Callable[[JsonObject], JsonObject] = partial(cast.notarize, SNAPSHOT)
        self.main.commit(created)
        self.rename()

    @property
    def generation(self) -> int:
        return len(self.transitions)

    @property
    def governor(self) -> Notary:
        return self.cast.governor(self.id, self.generation)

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
        profile = payloads.realm_profile(f"Realm {secrets.token_hex(4)}")
        return self.change(self.main, "ak.realm.profile", PROFILE, profile, profile, at)

    def change(
        self,
        chain: Chain,
        kind: str,
        selector: JsonObject,
        value: JsonObject,
        payload: JsonObject,
        at: str | None = None,
    ) -> JsonObject:
        """Commits an Event that changes a current result, and returns that result."""
        row = chain.commit(self.cast.peer.event(kind, chain.ref, payload, at), committed_at=at)
        self.results.append(result := result_of(row, selector, value))
        return result

    def move(self, chain: Chain, actor: JsonObject, membership: str) -> JsonObject:
        selector, payload = _member(actor), payloads.membership(self.main.ref, actor, membership)
        return self.change(chain, "ak.member.state", selector, {"membership": membership}, payload)

    def start_group(self, chain: Chain) -> JsonObject:
        """Anew each time, with a higher epoch."""
        edition, ref = self.cast.edition, chain.ref
        payload, event_id = payloads.mls_genesis(edition, ref, now()), made_up_id("event")
        group = {
            "effective_scope": ref,
            "cipher_suite": payload["cipher_suite"],
            "public_tree_ref": payload["ratchet_tree_ref"],
            "epoch": len(chain.rows),
            **dict.fromkeys(("genesis_event_ref", "current_mls_commit_event_ref"), event_id),
            **dict.fromkeys(("current_key_access_revision", "covered_key_access_revision"), 0),
        }
        selector = {"kind": "mls_group", "scope_ref": ref}
        return self.change(chain, MLS_GENESIS, selector, edition.spell(group), payload)

    def add_stream(self, kind: str) -> Chain:
        """A circle or a sidecar, with one Commit. A later edition's basis needs results for it."""
        peer, at = self.cast.peer, now(len(self.chains))  # two Sidecars differ in nothing else
        payload = payloads.container_creation(kind, self.id, peer.actor, at)
        created = peer.event(f"ak.{kind}.create", self.main.ref, payload, at)
        ref = stream_ref(self.id, renamed(kind, created["event_id"]))
        row = self.main.commit(created)
        if self.cast.edition in HISTORY_SNAPSHOTS:
            value = payload.get("object", {}) | {"id": ref[f"{kind}_id"]}
            self.results.append(result_of(row, _container(ref), value))
            reader = self.cast.phone.actor
            if _member(reader) not in (result["selector"] for result in self.results):
                self.move(self.main, reader, "join")
        self.chains.append(chain := Chain(self.cast, ref, self.main.authority_ref, self.generation))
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
        bases = self._bases(anchors) if anchors and self.gives_basis and not preview else {}
        windows = [self._window(c, start, bases.get(c), anew) for c, start in starts.items()]
        for chain in self.chains:
            chain.told = len(chain.rows)
        tops = {chain: chain.top for chain in self.chains}
        current = self.current([c.head_at(top) for c, top in tops.items()], self._current_at(tops))
        rows = [row for chain, start in starts.items() for row in chain.rows[start:]]
        return {"streams": windows, "committed_events": rows, "current": current} | self.extras

    def current(self, heads: list[JsonObject], entries: list[JsonObject]) -> JsonObject:
        told = {"stream_heads": heads, "entries": entries}
        term = {"realm_id": self.id, "governance_generation": self.generation}
        return self.cast.edition.spell(term | told)

    def _bases(self, anchors: Mapping[Chain, int]) -> dict[Chain, JsonObject]:
        if self.cast.edition not in HISTORY_SNAPSHOTS:
            snapshot = self.snapshot(anchors, governance_generation=self._term_at(anchors))
            return dict.fromkeys(anchors, snapshot)
        return {chain: self._history_of(chain, anchor) for chain, anchor in anchors.items()}

    def _term_at(self, heads: Mapping[Chain, int]) -> int:
        """The one in which these were the heads, whatever a forged row claims."""
        claimed = max(generation_of(chain.rows[position]) for chain, position in heads.items())
        return min(claimed, self.generation) if self.claimed_term is None else self.claimed_term

    def _history_of(self, chain: Chain, anchor: int) -> JsonObject:
        main, grounds = self.main, self._grounds_of(chain)
        positions = [result["revision"]["stream_position"] for result in grounds]
        heads = {chain: anchor} | ({main: max(main.floor, *positions)} if grounds else {})
        signed = {
            "account_id": self.cast.phone.account_id,
            "stream_ref": chain.ref,
            "anchor_position": anchor,
            "anchor_commit_ref": id_of(chain.rows[anchor]),
            "accepted_dependency_refs": self._dependencies_of(chain),
        }
        return self.snapshot(
            heads,
            governance_generation=self._term_at(heads),
            purpose="stream_history",
            history_basis=signed,
            current_state_entries=[*self._current_at({chain: anchor}), *grounds],
        )

    def _grounds_of(self, chain: Chain) -> list[JsonObject]:
        """The results of the Realm's own stream on which access to a Circle or Sidecar rests."""
        if chain is self.main or self.cast.edition not in HISTORY_SNAPSHOTS:
            return []
        selectors = (_container(chain.ref), _member(self.cast.phone.actor))
        latest = self._current_at({self.main: self.main.top})
        return [result for result in latest if result["selector"] in selectors]

    def _dependencies_of(self, chain: Chain) -> list[JsonObject]:
        refs = {}
        for result in self._grounds_of(chain):
            row = self.main.rows[position := result["revision"]["stream_position"]]
            self.dependencies[event_id := row["commit"]["event_ref"]] = row
            refs[event_id] = self.main.head_at(position) | {"event_id": event_id}
        return [refs[event_id] for event_id in sorted(refs)]

    def _window(
        self, chain: Chain, start: int, snapshot: JsonObject | None, anew: bool
    ) -> JsonObject:
        passed_over = start > max(chain.floor, 0 if anew else chain.told)
        window = chain.anchor | {"limited": passed_over, "window_limit": 20, "complete": True}
        if start == 0:
            return window
        if snapshot is None:
            return window | {"preview_only": True}
        basis = {
            "anchor_position": start - 1,
            "anchor_commit_ref": id_of(chain.rows[start - 1]),
            "snapshot_ref": snapshot["snapshot_id"],
            "governance_generation": self._term_of(snapshot),
        }
        basis |= present(accepted_dependency_refs=self._dependencies_of(chain) or None)
        return window | {"window_start_basis": self.cast.edition.spell(basis)}

    def _term_of(self, snapshot: JsonObject) -> int:
        return min(int(snapshot["governance_generation"]), self.generation)

    def snapshot(self, heads: Mapping[Chain, int], **more: object) -> JsonObject:
        # The real client wants the Realm's own stream first here, unlike in a bucket.
        chains = sorted(heads, key=lambda chain: (chain is not self.main, show_json(chain.ref)))
        floors = [{"stream_ref": chain.ref, "oldest_position": chain.floor} for chain in chains]
        access = History.SINCE_JOIN if self.main.floor else History.ALL
        body = {
            "realm_id": self.id,
            "governance_generation": self.generation,
            "visible_stream_heads": [chain.head_at(heads[chain]) for chain in chains],
            "current_state_entries": self._current_at(heads),
            "retention_and_history_floor": {"history_access": access, "stream_floors": floors},
            "created_at": now(),
        }
        purpose = {"purpose": "full_recovery"} if self.cast.edition in HISTORY_SNAPSHOTS else {}
        return self.keep(self.sign_snapshot(body | purpose | more))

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
        notary, genesis = self.governor, self.main.rows[0]
        facts = {
            "realm_id": self.id,
            "current_generation": self.generation,
            "current_service_id": notary.id,
            "realm_stream_head": self.main.head_at(self.main.top),
        }
        fresh = {
            "last_handoff_ref": self.main.authority_ref if self.transitions else None,
            "nonce": nonce,
            "expires_at": now(_ASSERTION_LIFETIME_MS),
        }
        history = {
            "genesis_event": genesis["event"],
            "genesis_commit": genesis["commit"],
            "authority_transitions": self.transitions[:],
            "current_route_record": notary.log.route_record,
            "bundle_issued_at": now(),
            "current_assertion": notary.sign(ASSERTION, facts | fresh),
        }
        bundle = self.rewrite_bundle(honest := self.cast.edition.spell(facts) | history)
        self.last_bundle = bundle if bundle is honest else self.last_bundle
        return bundle
