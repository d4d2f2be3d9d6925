format: 1
suite: privacy
id: stationcheck.vector.privacy.residue.v1
name: residue
description: The runner's own search of the stores finds nothing of a deleted subject.
with_scenarios: true
