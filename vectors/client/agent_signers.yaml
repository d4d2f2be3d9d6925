format: 1
suite: client
id: stationcheck.vector.client.agent_signers.v1
name: agent_signers
description: Only the Station says which key an Agent may sign with now.
with_scenarios: true
