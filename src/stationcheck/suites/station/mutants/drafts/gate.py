"""Faults that `scenarios/drafts/gate.py` must catch."""

import asyncio
import sqlite3
from contextlib import suppress
from copy import deepcopy
from typing import Any

from stationcheck.arkret.protocol.data_keys import DRAFT_KEY_PREFIX
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.drafts.intents import Intent, Intents
from stationcheck.suites.station.reference.messages import Refusal


def _under_ordinary_key(body: Any) -> Any:
    copy = deepcopy(body)
    with suppress(KeyError, TypeError):
        copy["set_event"]["event"]["payload"]["key"] = "ak.push_rules"
    return copy


@mutant(breaks="AD-1-5")
class LegacyDraftKeys(KeyPolicy):
    """Still takes a draft key of literal ids, as an ordinary key with no gate."""

    def check_shape(self, body: Any, verb: Verb) -> None:
        is_legacy = f"{DRAFT_KEY_PREFIX}ak:" in show_json(body)
        super().check_shape(_under_ordinary_key(body) if is_legacy else body, verb)

    def row_of(self, key: str) -> KeyRow:
        if key.startswith(f"{DRAFT_KEY_PREFIX}ak:"):
            return super().row_of("ak.push_rules")
        return super().row_of(key)


@mutant(breaks="AD-1-5")
class OddDraftKeysAreOrdinary(KeyPolicy):
    """Takes a key that only looks like a draft's for an ordinary one, with no gate."""

    def check_shape(self, body: Any, verb: Verb) -> None:
        with suppress(KeyError, TypeError):
            if self._is_odd(body["set_event"]["event"]["payload"]["key"]):
                return
        super().check_shape(body, verb)

    def row_of(self, key: str) -> KeyRow:
        return super().row_of("ak.push_rules" if self._is_odd(key) else key)

    def permit(self, write: Write, verb: Verb) -> None:
        if write.event and self._is_odd(write.key):
            write.event["payload"].pop("source_pending_event_id", None)
        else:
            super().permit(write, verb)

    def _is_odd(self, key: object) -> bool:
        return str(key).startswith("ak.agent.draft.") and not self.is_draft_key(str(key))


@mutant(breaks="AD-1-6")
class GateOnlyGuardsValues(KeyPolicy):
    """Lets a tombstone create revision 1 of a draft key, after which no gate applies."""

    def check_shape(self, body: Any, verb: Verb) -> None:
        super().check_shape(_under_ordinary_key(body) if verb is Verb.DELETE else body, verb)

    def check_source(self, row: KeyRow, write: Write) -> None:
        if not write.is_tombstone:
            super().check_source(row, write)


@mutant(breaks="AD-1-7", also=["CS-3.3-17"])
class SourceOfAnyOwner(Intents):
    """Finds the source by its Event id, without asking whose it is."""

    def source_of(self, write: Write) -> Intent:
        return next(iter(self.find("event_id = ?", write.source)), None) or super().source_of(write)


@mutant(breaks="AD-1-9", also=["CS-3.3-11"])
class ConsumesInBackground(Intents):
    """Commits revision 1, and leaves the consumption to a job that runs a second later."""

    def finish(self, intent: Intent, ending: JsonObject) -> None:
        def job() -> None:
            with suppress(sqlite3.ProgrammingError):  # the Station has stopped meanwhile
                Intents.finish(self, intent, ending)

        if ending["state"] == "consumed":
            asyncio.get_running_loop().call_later(1, job)
        else:
            job()


@mutant(breaks="AD-1-10")
class ConflictSpendsIntent(Registers):
    """Claims the draft's intent before it compares, and does not give it back."""

    def write(self, write: Write) -> Register:
        try:
            return super().write(write)
        except Refusal as refusal:
            mine = "controller = ? AND key = ? AND state = 'available'"
            for intent in self.intents.find(mine, write.account, write.key):
                if refusal.code == "cas_conflict":
                    self.intents.finish(
                        intent, {"state": "expired", "expired_at": write.updated_at}
                    )
            raise


@mutant(breaks="AD-1-12")
class OnlyAgentComponentChecked(Intents):
    """Recomputes the agent half of the key, and takes the draft half on trust."""

    def check_key(self, intent: Intent, key: str) -> None:
        if key[:-43] != intent.key[:-43]:
            super().check_key(intent, key)


@mutant(breaks="AD-1-12")
class OnlyDraftComponentChecked(Intents):
    """Recomputes the draft half of the key, and takes the agent half on trust."""

    def check_key(self, intent: Intent, key: str) -> None:
        if key[-43:] != intent.key[-43:]:
            super().check_key(intent, key)


@mutant(breaks="AD-5.1-3")
class SecondRevisionNeedsSource(KeyPolicy):
    """Applies the gate to a draft's second revision too."""

    def check_source(self, row: KeyRow, write: Write) -> None:
        super().check_source(row, write)
        if row.source_gated and write.expecting == 1:
            raise Refusal("failed_precondition", "a draft is written from a pending intent")
