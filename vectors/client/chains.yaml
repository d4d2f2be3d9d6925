format: 1
suite: client
id: stationcheck.vector.client.chains.v1
name: chains
description: Every row is verified, and a bad one costs its frame.
with_scenarios: true
