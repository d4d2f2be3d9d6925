format: 1
id: stationcheck.vector.sync.replication.v1
name: replication
description: A Station holds a peer's Realm only on proof, queues its Welcomes with their Commits, and sends peers nothing private.
with_scenarios: true
