"""Reference clients of one account, on a Station in memory whose requests a test can interrupt."""

from functools import cache
from itertools import count

from stationcheck.arkret.client import Client, Identity, Keyring, Refused
from stationcheck.arkret.protocol.encoding import timestamp
from stationcheck.arkret.registry import Op, Registry
from stationcheck.suites.client.reference.wire import Wire
from support.harness import SPEC

SECRET = bytes(range(32))
ACCOUNT = {"principal_id": "ak:did_core:web:ann.example", "station_id": "ak:did_core:web:s.example"}
REALM = "ak:realm:AQ" + "A" * 42


class Crash(BaseException):
    """The process dies, and no handler in the client runs."""


@cache
def registry():
    return Registry(SPEC)


def identity(name, url="http://127.0.0.1:1", account=ACCOUNT):
    return Identity(url, account, f"did:web:ann.example#{name}", REALM, SECRET, "grant", SECRET)


class World:
    def __init__(self, folder, rows=()):
        self.folder, self.rows, self.clients = folder, dict(rows), {}
        self.cues, self._clock = [], count(2 * 10**12)
        self.meddle = self._follow_cues

    def device(self, name, *namespace_keys):
        """Asked for again, it starts anew on the same file."""
        world = self

        class InMemory(Wire):
            def call(self, op, *, key="", body=None):
                world.meddle(name, "before", op)
                answer = world.serve(op, key, body)
                world.meddle(name, "after", op)
                return answer

        if name in self.clients:
            self.clients[name].close()
        keyring, file = Keyring(SECRET, namespace_keys), self.folder / f"{name}.db"
        client = Client(file, identity(name), keyring, print, registry=registry(), parts=[InMemory])
        client.store.stop_syncing()
        self.clients[name] = client
        return client

    def once(self, name, moment, op, act):
        self.cues.append(((name, moment, op), act))

    def _follow_cues(self, *point):
        if cue := next((cue for cue in self.cues if cue[0] == point), None):
            self.cues.remove(cue)
            cue[1]()

    def serve(self, op, key, body):
        row = self.rows.get(key, {"revision": 0})
        details = {"account_data_key": key, "current_revision": row["revision"]}
        details |= {"current_entry": row} if "content" in row else {}
        if op is Op.GET:
            if "content" not in row:
                raise Refused(op, "not_found", details)
            return row
        payload = body["set_event"]["event"]["payload"]
        if payload["expected_server_revision"] != row["revision"]:
            raise Refused(op, "cas_conflict", details)
        row = {"account_data_key": key, "revision": row["revision"] + 1}
        row["updated_at"] = timestamp(next(self._clock))
        self.rows[key] = row | (
            {} if op is Op.DELETE else {"content": payload["encrypted_payload"]}
        )
        return self.rows[key]

    @property
    def live(self):
        return [key for key, row in self.rows.items() if "content" in row]

    def close(self):
        for client in self.clients.values():
            client.close()


def setting(**members):
    return lambda value: (value or {}) | members


def raising(error):
    def act():
        raise error

    return act
