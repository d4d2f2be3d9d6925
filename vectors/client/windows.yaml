format: 1
suite: client
id: stationcheck.vector.client.windows.v1
name: windows
description: A window counts only once a snapshot or the whole chain proves its start.
with_scenarios: true
