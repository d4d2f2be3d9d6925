format: 1
id: stationcheck.vector.sync.cursors.v1
name: cursors
description: A cursor works only for its device, operation and filter, untouched and in time.
with_scenarios: true
