"""Every cursor that has been issued, and for what (Client Sync §11.1, §12.1)."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from http import HTTPStatus

from stationcheck.arkret.editions import HANDLE_CURSORS
from stationcheck.arkret.protocol.cursor_form import LONGEST_TTL_MS, claims_of
from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.jsondata import members, pointer, show_json
from stationcheck.suites.station.model.replies import Reply, path_of
from stationcheck.suites.station.model.setting import CLOCK, Setting
from stationcheck.suites.station.model.traffic import Call, Caller

_PARAMETERS = {
    Op.SUBSCRIBE: "after",
    Op.FOLLOW_COMMITS: "after",
    Op.LIST_DELIVERIES: "after",
    Op.LIST_STREAMS: "cursor",
}
_SUBSCRIPTIONS = (Op.SUBSCRIBE, Op.FOLLOW_COMMITS)
_IF_DISOWNED = {
    "cursor_revoked": "CS-12.2.1-1",
    "cursor_integrity_invalid": "CS-7-1",
    "cursor_unrecognized": "CS-7-1",
}
_DEFAULTS = {
    "window_limit": 20,
    "lazy_load_members": True,
    "include_redundant_members": False,
    "realm_ids": [],
}
_OF_POSITIONS = ("frontier", "stream_position", "ak:realm_commit:")
_TERMINAL_KINDS = ("resync_required", "unauthorized", "dropped", "quarantined", "heartbeat")


@dataclass(frozen=True)
class _Binding:
    caller: Caller
    op: Op
    scope: str


class Cursors:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._issued: dict[str, dict[_Binding, float]] = {}
        self._by_handle: dict[str, tuple[Caller, list[object], Reply]] = {}
        self._revoked: dict[str, float] = {}
        self._revokers: set[str] = set()
        self._issuers: set[Op] = set()
        self._newest: dict[_Binding, tuple[str, Call]] = {}

    def newest(self, caller: Caller) -> list[tuple[str, Call]]:
        """For each operation and filter: the last cursor that it got, and the call that got it."""
        return [pair for binding, pair in self._newest.items() if binding.caller is caller]

    def take(self, call: Call, caller: Caller, reply: Reply) -> None:
        """For an answer or a frame that was served."""
        if call.op is Op.REVOKE_CURSOR:
            cursor = str(call.body.get("cursor"))
            self._revokers.add(caller.account)
            owners = (each.caller for each in self._issued.get(cursor, ()))
            if any(each is caller or (each.account == caller.account != "") for each in owners):
                self._revoked.setdefault(cursor, self._setting.now)
        if call.op not in _PARAMETERS:
            return
        binding = _Binding(caller, call.op, _scope_of(call))
        presented = self._issued.get(presented_by(call) or "")
        # A Station that never pages a list need not look at a cursor there.
        if presented and call.op in self._issuers and reply.body.get("kind") not in _TERMINAL_KINDS:
            self._judge(call, binding, presented, reply)
        mail = members(reply.body.get("to_device")).get("next_cursor")
        for token, issued in (
            (reply.body.get("cursor", reply.body.get("next_cursor")), binding),
            (mail, _Binding(caller, Op.LIST_DELIVERIES, "")),
        ):
            is_echo = token == presented_by(call) and issued not in (presented or ())
            if isinstance(token, str) and not is_echo:
                self._issued.setdefault(token, {})[issued] = self._setting.now
                self._issuers.add(issued.op)
                self._judge_handle(token, issued, reply)
                if issued is binding:
                    self._newest[binding] = (token, call)

    def declined(self, call: Call, caller: Caller) -> None:
        """For any refusal."""
        if call.op in _PARAMETERS and (issued := self._issued.get(presented_by(call) or "")):
            misuse = self._misuse_in(call, _Binding(caller, call.op, _scope_of(call)), issued)
            self._setting.findings.saw(*(misuse or ())[:1])

    def refused(self, call: Call, caller: Caller, reply: Reply, *, has_same_scope: bool) -> None:
        """A Station may always ask for a resync. It may not call a good cursor bad."""
        clause = _IF_DISOWNED.get(reply.code or "")
        binding = _Binding(caller, call.op, _scope_of(call))
        issued_at = self._issued.get(presented_by(call) or "", {}).get(binding)
        if not clause or issued_at is None or call.op is not Op.SUBSCRIBE or not has_same_scope:
            return
        if caller.account not in self._setting.whole or caller.account in self._revokers:
            return
        since = self._setting.upheavals_since(issued_at, caller.account)
        is_young = not self._setting.may_have_outlived("cursor_ttl_ms", issued_at, caller.account)
        if is_young and all(each.kind == CLOCK for each in since):
            self._setting.findings.hold(clause, reply.expect(False, "a valid cursor to resume"))

    def stale(self, call: Call, reply: Reply) -> None:
        """For revision_stale on the account stream (§12.3.2)."""
        after, hold = presented_by(call), self._setting.findings.hold
        if after is None:
            bare = "continuation_cursor" not in reply.body
            expected = "no continuation for a request with no cursor"
            hold("CS-12.3.2-3", reply.expect(bare, expected, at="/continuation_cursor"))
            return
        expected = "409, with the request's own cursor as continuation_cursor"
        is_same = reply.body.get("continuation_cursor") == after
        is_conflict = reply.status == HTTPStatus.CONFLICT
        is_stated = is_conflict and reply.body.get("status") == reply.status
        hold(
            "CS-12.3.2-2",
            reply.expect(is_stated, expected, at="/status" if is_conflict else STATUS)
            and reply.expect(
                is_same, expected, "another continuation, or none", "/continuation_cursor"
            ),
        )
        told = {n: v for n, v in reply.body.items() if n not in ("title", "detail")}
        leak = next((word for word in _OF_POSITIONS if word in show_json(told)), None)
        at = pointer(path_of(leak, told) or ()) if leak else None
        expected = "no positions beside the continuation_cursor"
        hold("CS-12.3.2-2", reply.expect(not leak, expected, str(leak), at))

    def _judge_handle(self, token: str, issued: _Binding, reply: Reply) -> None:
        claims = claims_of(token) if self._setting.edition in HANDLE_CURSORS else {}
        if isinstance(handle := claims.get("h"), str):
            facts = [issued.op, claims.get("issued_at"), claims.get("expires_at")]
            owner, earlier, first = self._by_handle.setdefault(
                handle, (issued.caller, facts, reply)
            )
            is_same = facts == earlier and not owner.is_other_than(issued.caller)
            expected, at = (
                "a new handle for a new cursor",
                None if is_same else reply.place_of(token),
            )
            is_new = reply.expect(is_same, expected, "an old one, with other times or uses", at)
            self._setting.findings.hold("CS-12.2-9", is_new.after(first.exchange))

    def _judge(
        self, call: Call, used: _Binding, issued: dict[_Binding, float], reply: Reply
    ) -> None:
        if misuse := self._misuse_in(call, used, issued):
            clause, what = misuse
        elif self._revoked.get(str(presented_by(call)), call.start) < call.start:
            clause, what = "CS-12.2.1-1", "a revoked cursor"
        elif self._has_expired(call, issued.get(used, max(issued.values()))):
            clause, what = "CS-12.1-3", "an expired cursor"
        else:
            return
        self._setting.findings.hold(
            clause, reply.expect(False, f"a refusal of {what}", "it was served", STATUS)
        )

    def _misuse_in(
        self, call: Call, used: _Binding, issued: Collection[_Binding]
    ) -> tuple[str, str] | None:
        # A list's cursor may be a mere position, and so have been issued to this caller unseen.
        if self._setting.is_partial and any(each.op not in _SUBSCRIPTIONS for each in issued):
            return None
        if call.query.get("replace_filter") == "true":
            issued = [replace(each, scope=used.scope) for each in issued]
        misuses = [_misuse(each, used) for each in issued]
        return misuses[0] if all(misuses) else None

    def _has_expired(self, call: Call, issued_at: float) -> bool:
        ttl_ms = self._setting.limits.get("cursor_ttl_ms") if call.op is Op.SUBSCRIBE else None
        jumps = (u for u in self._setting.upheavals_since(issued_at) if u.kind == CLOCK)
        return sum(u.ms for u in jumps if u.period.end < call.start) > (ttl_ms or LONGEST_TTL_MS)


def presented_by(call: Call) -> str | None:
    cursor = call.query.get(_PARAMETERS.get(call.op, ""))
    return None if cursor is None else str(cursor)


def _scope_of(call: Call) -> str:
    if call.op in (Op.LIST_STREAMS, Op.LIST_DELIVERIES):
        return call.key
    # A Station may take a default that is written out for none. The order of a list means nothing.
    chosen = (_DEFAULTS | call.chosen).items()
    return show_json({n: sorted(v, key=show_json) if isinstance(v, list) else v for n, v in chosen})


def _misuse(issued: _Binding, used: _Binding) -> tuple[str, str] | None:
    if issued.caller.has_other_account_than(used.caller):
        return "CS-12.1-5", "another account's cursor"
    if issued.caller.is_other_than(used.caller):
        return "CS-12.1-2", "another device's cursor"
    if issued.op is not used.op:
        return "CS-12.1-6", "another operation's cursor"
    return None if issued.scope == used.scope else ("CS-11.1-1", "another filter's cursor")
