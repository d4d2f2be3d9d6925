format: 1
suite: client
id: stationcheck.vector.client.revisions.v1
name: revisions
description: Conflicts are merged, revisions only rise, and a frame is kept with its cursor.
with_scenarios: true
