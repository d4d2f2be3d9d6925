"""The step of `doctor` that looks for a proxy's or a framework's limits on size."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.examination import Step
from stationcheck.engine.tasks.waiting import deadline, seconds_left
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.model.replies import Reply


@dataclass(frozen=True)
class Size:
    """One that a run reaches, if it has these features."""

    amount: int
    what: str
    loss: str
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limit:
    request: Callable[[str, int], Request]
    """For an unwritten key and an amount. It holds no Event, so it can change nothing."""
    sizes: Sequence[Size]
    """The largest first."""
    remedy: str


LIMITS = (
    Limit(
        lambda key, amount: Request(Op.REPLACE, key, encode({"padding": "x" * amount})),
        (
            Size(
                7_810_000,
                "a body of 7.8 MB",
                "A run tries CS-7-1 and CS-7-2 with smaller data.",
                ("stream", "queue"),
            ),
            Size(
                1_060_000,
                "a body of just over 1 MiB",
                "A run passes CS-2.3-9 on a refusal that is not your Station's, and tries CS-7-1 "
                "and CS-7-2 with smaller data.",
                ("stream", "agents"),
            ),
            Size(
                970_000,
                "a body of 970 kB",
                "A run leaves CS-2.3-6, CS-2.3-7 and CS-2.3-10 untested.",
                ("stream", "agents"),
            ),
        ),
        "Raise nginx's client_max_body_size to 8m, or Fastify's bodyLimit to 8388608.",
    ),
    Limit(
        lambda _, amount: Request(Op.LIST, query={"padding": "x" * amount}),
        (
            Size(
                14_000,
                "a request line of 14 kB",
                "A run leaves CS-4.1-3 untested, as it cannot select 64 streams.",
                ("stream", "realms", "circles"),
            ),
        ),
        "Set nginx's large_client_header_buffers to 4 32k, or Node's --max-http-header-size "
        "to 32768.",
    ),
    Limit(
        lambda key, amount: Request(Op.GET, key.ljust(amount, "x")),
        (
            Size(
                197,
                "a key of 197 characters",
                "The cases of the longest keys fail or stay untested.",
            ),
            Size(
                105,
                "a key of 105 characters",
                "No Agent draft can be written, and the cases of long keys fail or stay untested.",
            ),
        ),
        "Raise Fastify's maxParamLength, or your router's limit on a path parameter, to 256.",
    ),
)


async def try_limit(
    step: Step, limit: Limit, phone: Device, key: str, missing: Collection[str]
) -> str | None:
    """Notes the smallest size that is turned away. Gives the largest, if that gets through."""
    sizes = [size for size in limit.sizes if not any(need in missing for need in size.needs)]
    stopped: tuple[Size, str] | None = None
    small = await _send(phone, limit.request(key, 1)) if sizes else None
    if not isinstance(small, Reply):
        return None
    for size in sizes:
        if not (obstacle := _obstacle(await _send(phone, limit.request(key, size.amount)), small)):
            break
        stopped = size, obstacle
    if stopped is None:
        return sizes[0].what
    step.note(f"{stopped[0].what} {stopped[1]}", f"{stopped[0].loss} {limit.remedy}")
    return None


async def _send(phone: Device, request: Request) -> Reply | Unjudged:
    """Past the model, as these requests are nonsense. A gateway may hang up on one, or stall."""
    try:
        async with deadline(seconds_left() / 2):
            response = await phone.wire.link.send(request, phone.session)
    except Unjudged as ending:
        return ending
    return Reply(request.op, request.key, response, phone.wire.values)


def _obstacle(large: Reply | Unjudged, small: Reply) -> str | None:
    """None if the Station itself has answered, even with a refusal for size."""
    if isinstance(large, Unjudged):
        return f"does not get through: {large.reason}"
    # A router takes a long parameter for an unknown path, which a Station may word as a Problem.
    is_unrouted = large.looks_unrouted or (
        large.code == "not_found" and "current_revision" in small.details.keys() - large.details
    )
    is_as_before = (large.status, large.code) == (small.status, small.code) and not small.code
    if large.ok or is_as_before or (large.code and not is_unrouted):
        return None
    return f"gets {large.summary}"
