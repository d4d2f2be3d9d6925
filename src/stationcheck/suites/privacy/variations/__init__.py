"""The reference service, making other valid choices. Each must pass every case."""

import sys

from stationcheck.engine.authoring.faults import Variation, declared_in

VARIATIONS = declared_in(sys.modules[__name__], Variation)
