"""What every case with a real group has in common."""

from functools import partial

from stationcheck.arkret.editions import KNOWN_MLS_WIRE
from stationcheck.engine.authoring.scenario import scenario

NEEDS = ("mls", "realms")

mls_scenario = partial(scenario, vector="mls", needs=NEEDS, editions=KNOWN_MLS_WIRE)
