"""The steps of `doctor` that are Arkret's: from describe to one signed write."""

from datetime import UTC, datetime
from http import HTTPStatus
from random import Random

from stationcheck.arkret.registry import OPERATION_HEADER, Op, Registry, Verb
from stationcheck.engine.authoring.examination import Examination, Fault, Step
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.http.retries import http_date
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.errors import did_you_mean
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.actors.connection import Connection, describe
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Link, Request
from stationcheck.suites.station.actors.plain_http import as_if_behind_tls
from stationcheck.suites.station.actors.size_limits import LIMITS, try_limit
from stationcheck.suites.station.actors.survey import Survey
from stationcheck.suites.station.actors.target import StationTarget
from stationcheck.suites.station.adapter import HOOKS
from stationcheck.suites.station.model.replies import Reply

_PROOF_WINDOW_SECONDS = 30
_LIMITS_OF = {"queue": "queue_capacity", "clock": "cursor_ttl_ms", "gc": "intent_retention_ms"}
_ADAPTER_ADVICE = (
    "An adapter takes two calls: see docs/adapters.md. `stationcheck init` writes a Python one "
    "to start from."
)
_DEVICE_ADVICE = "docs/adapters.md says what devices/create must do, and shows a whole answer."
_WRITE_ADVICE = "docs/wire.md has the routes, the signed Event and the answers."


async def examine(spec: Spec, registry: Registry, access: Access, exam: Examination) -> None:
    link = Link(access.http, access.url, registry)
    async with exam.step("describe", _advice_on_describe) as step:
        description = await describe(link)
        _judge_description(step, registry, description)
    date = http_date(description.exchange.header("Date"))
    server_skew = (date - datetime.now(UTC)).total_seconds() if date else None
    async with exam.step("clock") as step:
        _judge_skew(step, server_skew)

    connection = Connection(spec, access, link, description)
    target = StationTarget(Survey(connection))
    case = target.new_case(Recorder.deaf(), Random())
    async with exam.step("adapter", _ADAPTER_ADVICE) as step:
        await connection.ask_capabilities()
        connection.demand_adapter()
        _judge_capabilities(step, connection, server_skew)
    async with exam.step("devices", _advice_on_devices) as step:
        phone, laptop = await case.devices("phone", "laptop")
        scheme = "DPoP" if phone.session.proof_key else "Bearer"
        step.found(f"two devices of one new account, with {scheme} sessions")
    async with exam.step("write", _WRITE_ADVICE) as step:
        await _write_and_read(step, phone, laptop, case.ordinary_key())

    exam.lacking.update((hook, "no such hook") for hook in HOOKS - connection.hooks - exam.without)
    async with exam.step("operations", _WRITE_ADVICE) as step:
        await _survey(step, target.survey, exam)
    await _try_sizes(phone, case.ordinary_key(), exam)
    if "restart" in connection.start_hooks - exam.without:
        async with exam.step("restart") as step:
            await _restart(step, connection, phone, exam)
    for feature, limit in _LIMITS_OF.items():
        if feature not in exam.lacking and limit not in connection.limits:
            async with exam.step("limits") as step:
                step.note(f"no limits.{limit}", f"Some {feature} cases need it in capabilities.")


def _advice_on_devices(problem: Unjudged) -> str:
    """Only a built-in adapter shows an exchange, and it gives its own advice."""
    return "" if problem.evidence else _DEVICE_ADVICE


def _advice_on_describe(problem: Unjudged) -> str:
    answer = next((each for each in problem.evidence if isinstance(each, Exchange)), None)
    if answer is None:
        return ""
    if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return "The server, or the one behind this proxy, is down or failing. Its log may say why."
    # As nginx answers when TLS is not as it expects.
    if answer.status == HTTPStatus.BAD_REQUEST and "certificate" in answer.response_body.lower():
        return "Give a client certificate that it trusts, with --client-cert and --client-key."
    if answer.status == HTTPStatus.BAD_REQUEST and "HTTPS" in answer.response_body:
        return "Start the URL with https://."
    if answer.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return (
            "Describe takes no session. A gateway may want --header or --client-cert, but it "
            "cannot have Authorization, which carries Arkret's sessions."
        )
    return "Check --url and --base-path. It must answer 200, as docs/wire.md shows."


def _judge_description(step: Step, registry: Registry, description: Reply) -> None:
    step.found(f"service_id {description.body['service_id']}")
    schema = registry.operations[Op.DESCRIBE].response
    body = as_if_behind_tls(description.body, description.exchange.url)
    if schema and (violation := schema.violation(body)):
        more = len(list(schema.violations(body))) - 1
        others = f", and {more} more" if more else ""
        step.note(f"{violation}{others}", "A run warns of it. docs/wire.md has a whole answer.")
    if description.exchange.header(OPERATION_HEADER) != Op.DESCRIBE:
        step.note(f"the answer does not repeat {OPERATION_HEADER}", "A run warns of it.")


def _judge_skew(step: Step, skew: float | None) -> None:
    if skew is None:
        step.note("the answer has no Date header to compare with ours")
    elif abs(skew) < _PROOF_WINDOW_SECONDS:
        step.found(f"the server's Date is within {abs(skew) + 1:.0f} s of this machine's time")
    else:
        step.note(
            f"the server's Date is {_apart(skew)} this machine's time",
            "Requests are signed with the `now` that the adapter's capabilities give, so that "
            "must be the Station's time and not this machine's.",
        )


def _judge_capabilities(step: Step, connection: Connection, server_skew: float | None) -> None:
    own = ", ".join(sorted(connection.adapter_hooks & HOOKS)) or "none"
    added = " and ".join(sorted(connection.start_hooks))
    step.found(f"hooks: {own}" + (f"; --start adds {added}" if added else ""))
    for unknown in sorted(connection.adapter_hooks - HOOKS)[:5]:
        step.note(f'there is no hook "{unknown}".{did_you_mean(unknown, HOOKS)}')
    apart = connection.link.clock_offset_ms / 1000 - (server_skew or 0)
    if server_skew is not None and abs(apart) >= _PROOF_WINDOW_SECONDS:
        step.note(
            f"its `now` is {_apart(apart)} the server's Date",
            "Unless a clock hook has moved the Station's time, DPoP proofs will be refused.",
        )


def _apart(seconds: float) -> str:
    return f"{abs(seconds):,.0f} s {'ahead of' if seconds > 0 else 'behind'}"


async def _write_and_read(step: Step, phone: Device, laptop: Device, key: str) -> None:
    write = phone.prepare(Verb.PUT, key, expecting=0)
    reply = await phone.send(write)
    if not reply.ok:
        step.advice = await _advice_on(reply, phone)
        raise Fault(f"a signed PUT got {reply.summary}", reply.exchange)
    _demand("the PUT", reply.confirms(write.outcome))
    _demand("the other device's GET", (await laptop.read(key)).shows(write.outcome))
    step.found("a signed PUT gave revision 1, and the other device read it back")


def _demand(what: str, expectation: Expectation) -> None:
    if not expectation:
        cause = f"of {what} we expected {expectation.expected}; got {expectation.actual}"
        raise Fault(cause, *expectation.evidence)


async def _advice_on(refusal: Reply, phone: Device) -> str:
    if refusal.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return "The server's log may say why."
    listing = await phone.send(Request(Op.LIST))
    if not listing.ok and listing.status != HTTPStatus.UNAUTHORIZED:
        gateway = "" if listing.code else " Is a gateway in the way?"
        return f"A read is refused too ({listing.summary}), so the Event is not the cause.{gateway}"
    if listing.ok:
        return (
            "The session is accepted for a read, so look at the Event: its id, its proof, and the "
            "signing_key, verification_method and control_realm_id that the adapter gave. "
            "docs/wire.md has a worked example."
        )
    if not phone.session.proof_key:
        return "The Station refuses the adapter's Bearer token for reads, too."
    return (
        "The session is refused for reads, too. Check that the grant is bound to proof_key, that "
        f"the Station takes itself to be at {phone.wire.link.url} (the proof's htu), and that the "
        f"adapter's `now` is within {_PROOF_WINDOW_SECONDS} s of its time. See docs/wire.md."
    )


async def _try_sizes(phone: Device, key: str, exam: Examination) -> None:
    missing = {*exam.lacking, *exam.without}
    async with exam.step("sizes") as step:
        passing = [await try_limit(step, limit, phone, key, missing) for limit in LIMITS]
        if any(passing):
            step.found(f"the Station itself answers {', '.join(filter(None, passing))}")


async def _restart(step: Step, connection: Connection, phone: Device, exam: Examination) -> None:
    await connection.restart()
    if (await phone.send(Request(Op.LIST))).ok:
        step.found("the server came back, and knows the session still")
    else:
        step.note("the server came back, but no longer knows the session")
        exam.lacking["restart"] = "accounts or sessions do not outlive one"


async def _survey(step: Step, survey: Survey, exam: Examination) -> None:
    features = {op: op.traits.feature for op in Op if op.traits.feature}
    for op in (Op.LIST, Op.DELETE, *features):
        feature = features.get(op)
        needs = {feature, "realms"} if feature == "mls" else {feature}
        if needs & {*exam.lacking, *exam.without} or not (reply := await survey.refusal_of(op)):
            continue
        cause = f"a flawless {survey.route_of(reply.op)} gets {reply.summary}"
        if feature is None:
            raise Fault(cause, reply.exchange)
        if not reply.looks_unrouted:
            step.note(cause)
        exam.lacking[feature] = "not served" if reply.looks_unrouted else "refused, as noted above"
    untried = (*exam.lacking, *exam.without)
    untried += ("mls",) if "realms" in untried else ()
    served = dict.fromkeys(name for name in features.values() if name not in untried)
    step.found(f"served: {', '.join(['account data', *served])}")
