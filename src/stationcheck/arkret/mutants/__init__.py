"""The reference Station with one realistic fault each, or with other lawful choices."""

from stationcheck.arkret.mutants import admission, cas, deletion, policy, reads, variations
from stationcheck.engine.faults import Mutant, Variation, declared_in

MUTANTS = {m.name: m for m in declared_in((cas, deletion, reads, admission, policy), Mutant)}
VARIATIONS = {v.name: v for v in declared_in((variations,), Variation)}
