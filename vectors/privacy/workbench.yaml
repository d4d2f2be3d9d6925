format: 1
suite: privacy
id: stationcheck.vector.privacy.workbench.v1
name: workbench
description: In a browser, the panel for a full inventory has a fixed scope, and submits only what is confirmed.
with_scenarios: true
