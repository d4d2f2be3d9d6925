format: 1
suite: client
id: stationcheck.vector.client.envelopes.v1
name: envelopes
description: Values are sealed and opened by the rules, and nothing flawed is used.
with_scenarios: true
