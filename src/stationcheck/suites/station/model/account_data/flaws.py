"""Writes that a Station must refuse, whatever the register holds."""

import re

from stationcheck.arkret.protocol.data_keys import DRAFT_KEY_PREFIX
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.registry import KeyRow, Op, Verb
from stationcheck.jsondata import members
from stationcheck.suites.station.model.account_data.predictions import forbidding_clauses
from stationcheck.suites.station.model.account_data.writes import event_in
from stationcheck.suites.station.model.findings import Clauses
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call

_DRAFT_KEY = re.compile(rf"{re.escape(DRAFT_KEY_PREFIX)}[\w-]{{43}}:[\w-]{{43}}", re.ASCII)


def flaw_in(call: Call, row: KeyRow | None) -> tuple[Clauses, str] | None:
    """The clauses that forbid the write, and words for it."""
    event, verb = event_in(call), Verb.PUT if call.op is Op.REPLACE else Verb.DELETE
    payload = members(event.get("payload"))
    revision = payload.get("expected_server_revision")
    is_signed = event.get("kind") == ACCOUNT_DATA_SET and "producer_proof" in event
    if call.body.keys() != {"set_event"} or not is_signed:
        return ("AD-5.1-8",), "a body that is not one signed Event"
    if "expected_revision" in payload:
        return ("AD-5.1-12",), "a write with a Realm's expected_revision"
    if isinstance(revision, bool) or not isinstance(revision, int | float) or revision < 0:
        return ("AD-5.1-6",), "a write with no number as expected_server_revision"
    if call.key.startswith(DRAFT_KEY_PREFIX) and not _DRAFT_KEY.fullmatch(call.key):
        return ("AD-1-5",), "a draft key that is not two digests"
    if row and verb not in row.verbs:
        return forbidding_clauses(row, verb), f"a {verb} that the key's row does not list"
    if row and row.deleted_by_value and "tombstone" in payload:
        return ("AD-5.3-5",), "a tombstone for a key that is deleted by value"
    return None


def is_refusal_of_its_own(call: Call, reply: Reply) -> bool:
    """Not of the session, nor for a revision, so that it may well be for the flaw."""
    is_about_the_request = reply.code not in (None, "cas_conflict") and not reply.obstacle
    return call.is_by_active_device and reply.is_refusal and is_about_the_request
