"""The reference client with one realistic fault each. Files are named as in `scenarios`."""

import sys

from stationcheck.engine.authoring.faults import Mutant, declared_in

MUTANTS = declared_in(sys.modules[__name__], Mutant)
