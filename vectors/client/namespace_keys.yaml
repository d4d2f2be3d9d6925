format: 1
suite: client
id: stationcheck.vector.client.namespace_keys.v1
name: namespace_keys
description: Sensitive names are hidden behind a namespace key, whose rotation survives a crash.
with_scenarios: true
