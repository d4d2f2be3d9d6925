format: 1
suite: privacy
id: stationcheck.vector.privacy.gates.v1
name: gates
description: A DELETE takes a reason, the exact name and no live call, and freezes its subject at once.
with_scenarios: true
