"""The reference service, making other valid choices."""

from stationcheck.engine.authoring.faults import variation
from toy_counters.reference.counting import Counters


@variation(touches=["counting"])
class RepeatsId(Counters):
    """Names the counter in each answer."""

    def show(self, name):
        return super().show(name) | {"id": name}
