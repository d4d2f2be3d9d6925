format: 1
suite: client
id: stationcheck.vector.client.baselines.v1
name: baselines
description: A baseline replaces only once it is complete, and never undoes a delta.
with_scenarios: true
