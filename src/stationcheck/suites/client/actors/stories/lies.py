"""Lies as a dimension: what each can be about, and each carrier that can bring it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from stationcheck.suites.client.actors import deliveries, forgeries, station_values, tampering
from stationcheck.suites.client.actors.deliveries import MESSAGE, WELCOME
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.stories import account_lies, realm_lies
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step, action


@dataclass(frozen=True)
class Carrier:
    tell: Callable[[Stage, Step, Lie], Awaitable[None]]
    forgeries: Mapping[str, str]
    """Each with the clause that a client breaks by believing it."""
    needs: str = ""
    control: Step | None = None
    """It uses the carrier honestly, so that a client which never gets by it earns nothing."""

    @property
    def clause(self) -> str:
        return next(iter(self.forgeries.values()))


def _rows() -> dict[str, Carrier]:
    framed = {name: forgeries.clause_against_row(name) for name in forgeries.FORGERIES}
    scanned = framed | dict.fromkeys(("other_stream", realm_lies.FORK), "CS-5.1-5")
    in_gap = Carrier(realm_lies.row_in_gap, scanned, "realms", Step("post", "preview", count=11))
    return {
        **dict.fromkeys(("frame", "baseline"), Carrier(realm_lies.row_in_frame, framed, "realms")),
        **dict.fromkeys(("gap", "gap_page_two", "left_out_stream", "after_jump"), in_gap),
        "tail": Carrier(realm_lies.row_in_tail, scanned, "realms", in_gap.control),
        **dict.fromkeys(
            ("backfill", "backfill_page_two"),
            Carrier(realm_lies.row_in_backfill, scanned, "realms backfill", Step("backfill")),
        ),
    }


def _snapshots() -> dict[str, Carrier]:
    """Only a basis is said to take a fresh bundle."""
    bases = dict.fromkeys((*forgeries.SNAPSHOT_FORGERIES, *forgeries.BUNDLE_FORGERIES), "CS-5.2-11")
    return {
        **dict.fromkeys(
            ("frame", "baseline"), Carrier(realm_lies.snapshot_as_basis, bases, "realms")
        ),
        **{
            name: Carrier(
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
    return {
        **dict.fromkeys(("frame", "baseline"), Carrier(account_lies.envelope, clauses)),
        "conflict": Carrier(account_lies.envelope, clauses, control=Step("edit")),
    }


def _deliveries(kind: str) -> dict[str, Carrier]:
    clauses = {name: "CS-10-3" for name, own in deliveries.INVALID.items() if own[0] == kind}
    conflicts = (name for name, own in deliveries.CONFLICTS.items() if own[0] == kind)
    clauses |= dict.fromkeys(conflicts, deliveries.conflict_clause(kind))
    needs, control = " ".join(deliveries.needs_of(kind)), Step("send", "limited", count=5)
    carrier = Carrier(account_lies.delivery, clauses, needs, control)
    return dict.fromkeys(("frame", "baseline", "list", "list_page_two"), carrier)


_STATION_VALUES = dict.fromkeys(station_values.INVALID, "AD-1-4") | {
    account_lies.LOWER_REVISION: "AD-5.5-6",
    account_lies.OTHER_CONTENT: "AD-5.5-7",
}
_RESULTS = dict.fromkeys(forgeries.MISSCOPED, "CS-5.1-3")

CARRIERS: dict[str, dict[str, Carrier]] = {
    "row": _rows(),
    "snapshot": _snapshots(),
    "result": dict.fromkeys(
        ("frame", "baseline"), Carrier(realm_lies.result_in_frame, _RESULTS, "realms")
    ),
    "envelope": _envelopes(),
    "station_value": dict.fromkeys(
        ("frame", "baseline"), Carrier(account_lies.station_value, _STATION_VALUES)
    ),
    MESSAGE: _deliveries(MESSAGE),
    WELCOME: _deliveries(WELCOME),
}


async def tell(stage: Stage, step: Step) -> bool:
    """Offers it twice, to a client that has caught up. Whether the client ever came for it."""
    if not (stage.is_settled or await stage.settle()):
        return False
    carrier, calls = CARRIERS[step.about][step.carrier], stage.station.server.calls
    what = f"a {step.about.replace('_', ' ')} with the flaw {step.forgery} (by {step.carrier})"
    told, before = Lie(carrier.forgeries[step.forgery], what), len(calls)
    stage.client.world.telling = told
    await carrier.tell(stage, step, told)
    stage.is_settled = False
    return any(map(told.is_in, calls[before:]))


@action(members="about carrier forgery realm stream count")
async def lie(stage: Stage, step: Step) -> None:
    await tell(stage, step)
