format: 1
id: ak.vector.agent.draft_pending_intent.v1
name: draft_pending_intent
description: An Agent's draft reaches only its controller's devices, and is consumed once.
with_scenarios: true

cases:
  - {id: race_to_consume, scenario: race_to_consume, rounds: 8}
