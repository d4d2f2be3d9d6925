format: 1
id: stationcheck.vector.sync.realm_snapshots.v1
name: realm_snapshots
description: Current results, snapshots and the start of each window can be verified against the chain.
with_scenarios: true
