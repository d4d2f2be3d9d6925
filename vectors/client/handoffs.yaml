format: 1
suite: client
id: stationcheck.vector.client.handoffs.v1
name: handoffs
description: A Realm changes its governing Station, and only each term's own Station signs for it.
with_scenarios: true
