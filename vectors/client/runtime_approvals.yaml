format: 1
suite: client
id: stationcheck.vector.client.runtime_approvals.v1
name: runtime_approvals
description: An Agent's runtime is approved by the Station's state, and by a committed Event.
with_scenarios: true
