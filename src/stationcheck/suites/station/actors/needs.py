"""The sets of features that several scenarios need."""

from collections.abc import Callable

from stationcheck.engine.authoring.scenario import Demands, for_each

BOTH = ("stream", "queue")
DRAFTS = ("stream", "agents")
MLS = ("realms", "mls")
BUCKETS = ("realms", "stream")
WITH_CIRCLES = ("realms", "circles", "stream")
BY_HOOK = for_each("hook", {"circle": "circles", "sidecar": "sidecars"})


def through_hook(*judges: str) -> Callable[..., Demands]:
    """For a scenario that runs once with a Circle and once with a Sidecar."""
    return lambda hook: Demands(judges, frozenset({"realms", "stream", hook}))
