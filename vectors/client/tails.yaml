format: 1
suite: client
id: stationcheck.vector.client.tails.v1
name: tails
description: Gaps, floors, a first sync, and streams that a bucket has no room for.
with_scenarios: true
