format: 1
id: stationcheck.vector.sync.realm_privacy.v1
name: realm_privacy
description: Hidden streams and members leave no trace in what others are shown.
with_scenarios: true
