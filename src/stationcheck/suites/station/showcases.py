"""For `explain`: each operation's route and schemas, and a short case that uses it well."""

from stationcheck.arkret.registry import OPERATION_HEADER, Op, Registry
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.demonstration import Demonstration, Demonstrator
from stationcheck.engine.verdicts.endings import Blocked

_FAMILIES = {
    Op.DESCRIBE: "first_write",
    Op.LIST: "lifecycle",
    Op.GET: "first_write",
    Op.REPLACE: "first_write",
    Op.DELETE: "retry_of_delete",
    Op.SUBSCRIBE: "five_channels",
    Op.REVOKE_CURSOR: "revoked_cursor",
    Op.SEND_MESSAGES: "same_key_same_body",
    Op.LIST_DELIVERIES: "same_key_same_body",
    Op.ACK: "paging_deletes_nothing",
    Op.REQUEST_CONSENT: "hint_replaces_nothing",
    Op.SUBMIT_PRIVATE_EVENT: "live_intent",
    Op.SCAN: "limited_above_a_floor",
    Op.LIST_STREAMS: "stream_selected_twice",
    Op.FOLLOW_COMMITS: "commits_of_hidden_stream",
    Op.SNAPSHOT_HEAD: "window_above_genesis",
    Op.SNAPSHOT_BY_REF: "window_above_genesis",
    Op.AUTHORITY_BUNDLE: "initial_sync",
    Op.SUBMIT_EVENT: "no_second_source_of_welcomes",
}


def facts_of(suite: Suite, op: Op) -> list[tuple[str, str]]:
    operation = Registry(suite.spec).operations[op]
    answer = "Frames" if op in (Op.SUBSCRIBE, Op.FOLLOW_COMMITS) else "Answer"
    return [
        ("Route", f"{operation.method} {operation.path}"),
        ("Request", operation.request.reference if operation.request else "no body"),
        (answer, operation.response.reference if operation.response else "no schema"),
    ]


async def showcase(demonstrator: Demonstrator, op: Op) -> Demonstration:
    case = next((c for c in demonstrator.suite.cases if c.family == _FAMILIES[op]), None)
    if case is None:
        raise Blocked(f"the vectors of --spec lack the case {_FAMILIES[op]}")
    return await demonstrator.of_exchange(
        case, lambda exchange: exchange.request_header(OPERATION_HEADER) == op
    )
