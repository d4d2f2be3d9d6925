"""The two kinds of delivery, for scenarios that try both."""

from stationcheck.suites.client.actors.scripted_station.queue import Delivery, Queue

MESSAGE, WELCOME = "device_message", "mls_welcome"


def needs_of(kind: str) -> frozenset[str]:
    return frozenset(["deliveries", "welcomes"] if kind == WELCOME else ["deliveries"])


def fresh(queue: Queue, kind: str) -> Delivery:
    return queue.welcome() if kind == WELCOME else queue.message()
