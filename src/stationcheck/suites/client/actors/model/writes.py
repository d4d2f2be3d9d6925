"""Every write of the client's: sealed afresh, and made on what the key holds."""

from collections import defaultdict

from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, members, same_json
from stationcheck.suites.client.actors.model.envelopes import Envelopes
from stationcheck.suites.client.actors.model.hearing import Findings
from stationcheck.suites.client.actors.model.values import Values
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import expect
from stationcheck.suites.client.actors.written import Written


class Writes:
    def __init__(self, station: ScriptedStation, values: Values) -> None:
        self._station, self._values = station, values
        self._envelopes = Envelopes(station.server.registry.envelope)
        self._edits = defaultdict[str, JsonObject](dict)

    def asked(self, key: str, edit: JsonObject) -> None:
        self._values.edited.add(key)
        self._edits[key] |= edit

    def take(self, put: Call) -> Findings:
        self._values.edited.add(put.key)
        # A client may keep keys of its own, such as a backup of its secrets.
        if put.op is Op.REPLACE and (put.key in self._edits or put.key.startswith(CONTACT_FAMILY)):
            written = Written(self._station.cast, put)
            yield from self._judge_envelope(written)
            if put.accepted and written.value is not None and put.key in self._edits:
                yield from self._judge_merge(put, members(written.value))

    def answered(self, key: str, edit: JsonObject, calls: list[Call]) -> Findings:
        """For a `write` that was not refused."""
        puts = [call for call in calls if call.op is Op.REPLACE and call.key == key]
        if any(put.status == 409 for put in puts):
            now = members(self._values.at(key, self._station.registers[key].revision))
            has_arrived = edit.keys() <= now.keys() or any(put.accepted for put in puts)
            expected, actual = "a retry after a conflict, or a refusal", "the edit is lost"
            yield "AD-5.2-5", expect(has_arrived, expected, actual, puts[-1])

    def _judge_envelope(self, written: Written) -> Findings:
        put = written.call
        flaws = {clause: each for clause, each in self._envelopes.judge(put) if not each}
        yield from flaws.items()
        if flaws.keys() & {"AD-3-1", "AD-3-2"}:
            return
        # What we wrote has its value, and what the client wrote has none.
        ours = (members(e.content) for e in self._station.registers.history if e.value is not None)
        if any(each.get("nonce") == written.envelope["nonce"] for each in ours):
            expected = f"a fresh nonce of {NONCE_BYTES} bytes"
            yield "AD-3-2", expect(False, expected, "another", put)
        elif written.value is None:
            yield "AD-3-4", expect(False, "a value under its key's AEAD key", "other bytes", put)
        elif not written.tag_verifies and "AD-3-5" not in flaws:
            yield "AD-3-5", expect(False, "the four bindings, under the tag", "others", put)

    def _judge_merge(self, put: Call, value: JsonObject) -> Findings:
        """An edit that failed earlier may come with a later one."""
        for forged, lie in self._station.lies.values.get(put.key, ()):
            is_used = any(name in value for name in forged if name != "filler")
            yield lie.clause, expect(not is_used, f"{lie.what} not to be used", "it is merged", put)
        if not self._values.is_in_doubt(put.key):
            base = members(self._values.at(put.key, put.payload["expected_server_revision"]))
            edits = self._edits[put.key]
            own = {name: edits[name] for name in value.keys() & edits.keys()}
            expected = "the value at the expected revision, with the edit"
            yield "AD-5.2-5", expect(same_json(value, base | own), expected, "another", put)
