"""The reference service with one realistic fault each, or with other lawful choices."""

import sys

from stationcheck.engine.faults import Mutant, Variation, declared_in

MUTANTS = declared_in(sys.modules[__name__], Mutant)
VARIATIONS = declared_in(sys.modules[__name__], Variation)
