"""Every write of the client's: sealed afresh, and made on what the key holds."""

from collections import defaultdict
from dataclasses import replace

from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, members, same_json
from stationcheck.suites.client.actors.evidence import Shown, expect, requests_after
from stationcheck.suites.client.actors.model.envelopes import Envelopes
from stationcheck.suites.client.actors.model.hearing import Findings
from stationcheck.suites.client.actors.model.values import Values
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.written import Written, expect_in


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
                yield from self._judge_merge(written)

    def answered(self, key: str, edit: JsonObject, calls: list[Call]) -> Findings:
        """For a `write` that was not refused."""
        puts = [call for call in calls if call.op is Op.REPLACE and call.key == key]
        if any(put.status == 409 for put in puts):
            now = members(self._values.at(key, self._station.registers[key].revision))
            has_arrived = edit.keys() <= now.keys() or any(put.accepted for put in puts)
            if not has_arrived:
                expected = "a retry after a conflict, or a refusal"
                actual = "the client reported success, and the edit is lost"
                since = requests_after(self._station, puts[-1])
                yield "AD-5.2-5", expect(False, expected, actual, puts[-1], since)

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
            actual = "the nonce of an envelope that another device wrote"
            yield "AD-3-2", expect_in("nonce", False, expected, actual, put)
        elif written.value is None:
            expected, actual = "a value under its key's AEAD key", "one that this key does not open"
            yield "AD-3-4", expect_in("ciphertext", False, expected, actual, put)
        elif not written.tag_verifies and "AD-3-5" not in flaws:
            expected, actual = "a tag over the canonical JSON of the aad", "one over other bytes"
            yield "AD-3-5", expect_in("ciphertext", False, expected, actual, put)

    def _judge_merge(self, written: Written) -> Findings:
        """An edit that failed earlier may come with a later one."""
        put, value = written.call, members(written.value)
        for forged, lie in self._station.lies.values.get(put.key, ()):
            if used := [name for name in forged if name != "filler" and name in value]:
                shown = replace(written.unlike(None), path=(used[0],))
                actual = "the client merged it into its write"
                yield lie.clause, expect(False, f"no use of {lie.what}", actual, put, shown)
        if not self._values.is_in_doubt(put.key):
            base = members(self._values.at(put.key, put.payload["expected_server_revision"]))
            edits = self._edits[put.key]
            own = {name: edits[name] for name in value.keys() & edits.keys()}
            if not same_json(value, base | own):
                expected = "the value at the expected revision, with the edit"
                actual = "a write that drops, changes or revives a member"
                due = Shown("the merge that was due", base | own)
                shown = written.unlike(base | own)
                yield "AD-5.2-5", expect(False, expected, actual, put, due, shown)
