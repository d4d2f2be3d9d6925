format: 1
suite: client
id: stationcheck.vector.client.recovery.v1
name: recovery
description: The client resumes from its cursor, and starts over when that is dead.
with_scenarios: true
