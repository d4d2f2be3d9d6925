"""Who may read which stream, from where, and how much of each row."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.registry import History
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.chains import Chains, Stored, stream_key

_VIEWS = (
    "SELECT account, stream, floor, next_position, head FROM members JOIN streams USING (stream)"
)


@dataclass(frozen=True)
class View:
    """A stream as one account may read it."""

    account: str
    stream: str
    floor: int
    next_position: int
    head: str

    @property
    def ref(self) -> JsonObject:
        ref: JsonObject = json.loads(self.stream)
        return ref

    @property
    def stream_head(self) -> JsonObject:
        position = self.next_position - 1
        return {"stream_ref": self.ref, "stream_position": position, "commit_id": self.head}

    @property
    def anchor(self) -> JsonObject:
        return {
            "stream_ref": self.ref,
            "head_commit_ref": self.head,
            "next_position": self.next_position,
        }


@dataclass(frozen=True)
class Replica:
    """Of a Realm that another Station governs."""

    governor: str
    generation: int
    anchor: int


@dataclass(frozen=True)
class RemoteMember:
    station: str
    principal: str
    floor: int

    @property
    def account_id(self) -> JsonObject:
        return {"principal_id": self.principal, "station_id": self.station}


@dataclass
class Access:
    database: Database
    chains: Chains

    def admit(self, account: str, stream: str, position: int) -> None:
        """`position` is that of the Commit that lets it in."""
        realm_id = json.loads(stream)["realm_id"]
        is_from_join = self.history(realm_id) is History.SINCE_JOIN or self.replica(realm_id)
        floor = position if is_from_join else 0
        row = (account, stream, floor)
        self.database.execute("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", row)

    def expel(self, account: str, stream: str) -> None:
        """Who leaves a Realm loses all that is in it."""
        ref = json.loads(stream)
        inside = [view.stream for view in self.views(account, ref["realm_id"])]
        for each in inside if ref["kind"] == "realm" else [stream]:
            query = "DELETE FROM members WHERE account = ? AND stream = ?"
            self.database.execute(query, (account, each))

    def seat_remote(self, account_id: JsonObject, stream: str, floor: int | None) -> None:
        """Without a floor, the account is a member no more."""
        key = (stream, account_id["station_id"], account_id["principal_id"])
        if floor is None:
            query = "DELETE FROM remote_members WHERE stream = ? AND station = ? AND principal = ?"
            self.database.execute(query, key)
        else:
            query = "INSERT OR IGNORE INTO remote_members VALUES (?, ?, ?, ?)"
            self.database.execute(query, (*key, floor))

    def remote_members(self, stream: str) -> list[RemoteMember]:
        query = "SELECT station, principal, floor FROM remote_members WHERE stream = ?"
        return [RemoteMember(*row) for row in self.database.execute(query, (stream,))]

    def hold(self, realm_id: str, history: str, anchor: int) -> None:
        """Begins a replica anew. Its first Commit then says whom it follows."""
        stream = stream_key(stream_ref(realm_id))
        self.database.execute("DELETE FROM remote_members WHERE stream = ?", (stream,))
        self.database.execute("REPLACE INTO realms VALUES (?, ?)", (realm_id, history))
        self.database.execute("REPLACE INTO replicas VALUES (?, '', 0, ?)", (realm_id, anchor))

    def follow(self, realm_id: str, governor: str, generation: int) -> None:
        query = "UPDATE replicas SET governor = ?, generation = ? WHERE realm_id = ?"
        self.database.execute(query, (governor, generation, realm_id))

    def replica(self, realm_id: str) -> Replica | None:
        query = "SELECT governor, generation, anchor FROM replicas WHERE realm_id = ?"
        row = self.database.execute(query, (realm_id,)).fetchone()
        return Replica(*row) if row else None

    def history(self, realm_id: str) -> History:
        query = "SELECT history_access FROM realms WHERE realm_id = ?"
        return History(self.database.value(query, realm_id))

    def members(self, stream: str) -> list[str]:
        query = "SELECT account FROM members WHERE stream = ? ORDER BY account"
        return [account for (account,) in self.database.execute(query, (stream,))]

    def views(self, account: str, realm_id: str) -> list[View]:
        query = f"{_VIEWS} WHERE account = ? AND realm_id = ? ORDER BY stream"
        return [View(*row) for row in self.database.execute(query, (account, realm_id))]

    def view(self, account: str, stream: str) -> View | None:
        query = f"{_VIEWS} WHERE account = ? AND stream = ?"
        row = self.database.execute(query, (account, stream)).fetchone()
        return View(*row) if row else None

    def demand(self, account: str, stream: str) -> View:
        """A hidden stream answers exactly as a missing one does."""
        view = self.view(account, stream)
        if view is None:
            raise Refusal("capability_denied", "you may read no such stream")
        return view

    def demand_realm(self, account: str, realm_id: str, code: str) -> list[View]:
        views = self.views(account, realm_id)
        if not views:
            raise Refusal(code, "you may read no such Realm")
        return views

    def readable_floor(self, view: View) -> JsonObject:
        return {
            "oldest_position": view.floor,
            "floor_commit_id": self.chains.at(view.stream, view.floor).commit["commit_id"],
            "floor_reason": "membership_join" if view.floor else "stream_start",
        }

    def rows(self, view: View, positions: range, room: int) -> tuple[list[JsonObject], int]:
        """From the start of the range, as many as fit into `room` bytes, and the room left."""
        taken = []
        for stored in self.chains.read(view.stream, positions):
            if stored.size > room:
                break
            room -= stored.size
            taken.append(stored)
        return self.disclose(view.account, taken), room

    def disclose(self, account: str, rows: Iterable[Stored]) -> list[JsonObject]:
        """A row that hides its Event still shows its Commit, so the chain stays whole (§11)."""
        return [
            {"commit": row.commit, "event": row.event}
            if self.may_see(account, row)
            else {"commit": row.commit, "event_disclosure": {"status": "withheld"}}
            for row in rows
        ]

    def may_see(self, account: str, row: Stored) -> bool:
        author = row.event["actor_id"]["account_id"]["principal_id"]
        return not row.audience or account == author or bool(self.view(account, row.audience))
