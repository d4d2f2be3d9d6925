"""The reference service with one realistic fault each, or with other lawful choices."""

import sys

from stationcheck.engine.faults import Mutant, Variation, declared_in

MUTANTS = {mutant.name: mutant for mutant in declared_in(sys.modules[__name__], Mutant)}
VARIATIONS = {choice.name: choice for choice in declared_in(sys.modules[__name__], Variation)}
