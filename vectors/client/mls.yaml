format: 1
suite: client
id: stationcheck.vector.client.mls.v1
name: mls
description: The client verifies real MLS groups in full, and keeps them in step with their streams.
with_scenarios: true
