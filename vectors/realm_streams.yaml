format: 1
id: stationcheck.vector.sync.realm_streams.v1
name: realm_streams
description: Each stream is a signed chain of its own, which a member can find, select, follow and scan.
with_scenarios: true
