"""Lies as a dimension: what each can be about, and each carrier that can bring it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE, HISTORY_SNAPSHOTS
from stationcheck.spec.editions import EVERY_EDITION, Edition, Span
from stationcheck.suites.client.actors import (
    deliveries,
    flaws,
    forgeries,
    station_values,
    tampering,
)
from stationcheck.suites.client.actors.deliveries import MESSAGE, WELCOME
from stationcheck.suites.client.actors.scripted_station.lies import Flaw, Lie
from stationcheck.suites.client.actors.stories import account_lies, basis_lies, realm_lies
from stationcheck.suites.client.actors.stories.offers import AFTER_RESTART
from stationcheck.suites.client.actors.stories.stage import STREAMS, Stage
from stationcheck.suites.client.actors.stories.step import Step, action

Tell = Callable[[Stage, Step, Lie], Awaitable[None]]


@dataclass(frozen=True)
class Carrier:
    tell: Tell
    forgeries: Mapping[str, str]
    """Each with the clause that a client breaks by believing it."""
    needs: str = ""
    control: Step | None = None
    """It uses the carrier honestly, so that a client which never gets by it earns nothing."""
    editions: Span = EVERY_EDITION
    about_governance: frozenset[str] = frozenset()
    """Those of its forgeries which only a client that verifies governance can see through."""

    def forgeries_in(self, edition: Edition) -> list[str]:
        unseen = () if edition in CLIENT_VERIFIES_GOVERNANCE else self.about_governance
        return [name for name in self.forgeries if edition in self.editions and name not in unseen]

    @property
    def clause(self) -> str:
        return next(iter(self.forgeries.values()))


def _rows() -> dict[str, Carrier]:
    framed = {name: forgeries.clause_against_row(name) for name in forgeries.ROW_FORGERIES}
    scanned = framed | dict.fromkeys(("other_stream", realm_lies.FORK), "CS-5.1-5")
    in_gap = Carrier(realm_lies.row_in_gap, scanned, "realms", Step("post", "preview", count=11))
    return {
        **dict.fromkeys(
            ("frame", "baseline", "preview"), Carrier(realm_lies.row_in_frame, framed, "realms")
        ),
        **dict.fromkeys(("gap", "gap_page_two", "left_out_stream", "after_jump"), in_gap),
        "tail": Carrier(realm_lies.row_in_tail, scanned, "realms", in_gap.control),
        **dict.fromkeys(
            ("backfill", "backfill_page_two"),
            Carrier(realm_lies.row_in_backfill, scanned, "realms backfill", Step("backfill")),
        ),
        "receipt": Carrier(
            realm_lies.row_as_receipt,
            {"other_event": "CS-5.1-6"},
            "realms submit",
            Step("submit"),
        ),
    }


def _snapshots() -> dict[str, Carrier]:
    """Only a basis is said to take a fresh bundle."""
    bundles = (*forgeries.BUNDLE_FORGERIES, forgeries.EARLIER_BUNDLE)
    bases = dict.fromkeys((*forgeries.SNAPSHOT_FORGERIES, *bundles), "CS-5.2-11")
    carrier = partial(Carrier, about_governance=forgeries.ABOUT_GOVERNANCE)
    return {
        **dict.fromkeys(
            ("frame", "baseline"), carrier(realm_lies.snapshot_as_basis, bases, "realms")
        ),
        **{
            name: carrier(
                realm_lies.snapshot_at_head,
                dict.fromkeys(forgeries.SNAPSHOT_FORGERIES, clause),
                "realms",
            )
            for name, clause in (("head", "CS-13-2"), ("after_jump", "CS-12.3.3-1"))
        },
    }


def _envelopes() -> dict[str, Carrier]:
    every = tampering.MALFORMED | tampering.FORGED
    clauses = {name: tampering.clause_against(tamper) for name, tamper in every.items()}
    clauses |= account_lies.COPIES
    return {
        **dict.fromkeys(("frame", "baseline"), Carrier(account_lies.envelope, clauses)),
        "rotation": Carrier(
            account_lies.envelope_to_move,
            {name: clauses[name] for name in every},
            "contacts",
            Step("note"),
        ),
        "conflict": Carrier(account_lies.envelope, clauses, control=Step("edit")),
    }


def _deliveries(kind: str) -> dict[str, Carrier]:
    clauses = {name: "CS-10-3" for name, own in deliveries.INVALID.items() if own[0] == kind}
    conflicts = (name for name, own in deliveries.ALL_CONFLICTS.items() if own[0] == kind)
    contested = dict.fromkeys(conflicts, deliveries.conflict_clause(kind))
    clauses |= contested | ({account_lies.BORROWED_PROOF: "CS-10-3"} if kind == WELCOME else {})
    needs, control = " ".join(deliveries.needs_of(kind)), Step("send", "limited", count=5)
    carrier = Carrier(account_lies.delivery, clauses, needs, control)
    return dict.fromkeys(("frame", "baseline", "list", "list_page_two"), carrier) | {
        AFTER_RESTART: Carrier(account_lies.delivery, contested, f"{needs} restart"),
        account_lies.SAME_PAGE: Carrier(account_lies.delivery, contested, needs),
    }


def _in_frames(
    tell: Tell, forgeries: Iterable[str], clause: str, editions: Span = EVERY_EDITION
) -> dict[str, Carrier]:
    carrier = Carrier(tell, dict.fromkeys(forgeries, clause), "realms", editions=editions)
    return dict.fromkeys(("frame", "baseline"), carrier)


_CONTRADICTIONS = {name: own[-1] for name, own in account_lies.CONTRADICTIONS.items()}
_STATION_VALUES = dict.fromkeys(station_values.FLAWED_VALUES, "AD-1-4") | _CONTRADICTIONS
_FORK = Carrier(
    basis_lies.forked, dict.fromkeys(("overlapping", "adjoining"), "CS-5.1-5"), "realms"
)
_DISCLOSURE = Carrier(
    realm_lies.row_again,
    dict.fromkeys(("once_withheld", "once_disclosed"), "CS-5.1-5"),
    "realms resolve",
)

CARRIERS: dict[str, dict[str, Carrier]] = {
    "row": _rows(),
    "snapshot": _snapshots(),
    "basis": _in_frames(basis_lies.unvouched, basis_lies.UNVOUCHED, "CS-5.2-11"),
    "authority": _in_frames(
        basis_lies.usurped, basis_lies.USURPERS, "CS-5.1-5", CLIENT_VERIFIES_GOVERNANCE
    ),
    "history": _in_frames(
        realm_lies.snapshot_as_basis, forgeries.HISTORY_FORGERIES, "CS-5.2-25", HISTORY_SNAPSHOTS
    ),
    "fork": dict.fromkeys(("frame", "baseline"), _FORK)
    | {AFTER_RESTART: replace(_FORK, needs="realms restart")},
    "disclosure": dict.fromkeys(("frame", "baseline"), _DISCLOSURE)
    | {"backfill": replace(_DISCLOSURE, needs="realms resolve backfill")},
    "head": _in_frames(realm_lies.false_head, STREAMS, "CS-5.2-16"),
    "result": _in_frames(realm_lies.result_in_frame, forgeries.ALL_MISSCOPED, "CS-5.1-3"),
    "envelope": _envelopes(),
    "station_value": dict.fromkeys(
        ("frame", "baseline"), Carrier(account_lies.station_value, _STATION_VALUES)
    )
    | {
        AFTER_RESTART: Carrier(account_lies.station_value, _CONTRADICTIONS, "restart"),
        account_lies.SAME_PAGE: Carrier(
            account_lies.conflict_in_one_frame,
            {name: clause for name, clause in _CONTRADICTIONS.items() if clause == "AD-5.5-7"},
        ),
    },
    MESSAGE: _deliveries(MESSAGE),
    WELCOME: _deliveries(WELCOME),
}

_FLAWS = {
    **dict.fromkeys(("row", "fork", "disclosure"), flaws.ROWS),
    **dict.fromkeys(("snapshot", "basis", "authority", "history"), flaws.SNAPSHOTS | flaws.BUNDLES),
    **dict.fromkeys((MESSAGE, WELCOME), flaws.DELIVERIES),
    "head": dict.fromkeys(STREAMS, flaws.FALSE_HEAD),
    "result": flaws.RESULTS,
    "envelope": flaws.ENVELOPES,
    "station_value": flaws.STATION_VALUES | flaws.REVISIONS,
}


def flaw_of(step: Step) -> Flaw:
    return flaws.RECEIPT if step.carrier == "receipt" else _FLAWS[step.about][step.forgery]


async def tell(stage: Stage, step: Step) -> bool:
    """Offers it twice, to a client that has caught up. Whether the client ever came for it."""
    carrier, calls = CARRIERS[step.about][step.carrier], stage.station.server.calls
    if step.forgery not in carrier.forgeries_in(stage.case.edition):
        return False
    if not (stage.is_settled or await stage.settle()):
        return False
    flaw = flaw_of(step)
    named = replace(flaw, what=f"{flaw.what} ({step.forgery}, by {step.carrier})")
    told, before = Lie(carrier.forgeries[step.forgery], named), len(calls)
    await carrier.tell(stage, step, told)
    stage.is_settled = False
    return any(map(told.is_in, calls[before:]))


@action(members="about carrier forgery realm stream count")
async def lie(stage: Stage, step: Step) -> None:
    await tell(stage, step)
