format: 1
id: ak.vector.agent.draft_pending_intent.v1
name: draft_pending_intent
description: An Agent's draft reaches only its controller's devices, and is consumed once.

cases:
  # Live and terminal values, deltas, removal, and no resurrection.
  - {id: live_intent, scenario: live_intent}
  - {id: consumed_intent, scenario: consumed_intent}
  - {id: expired_intent, scenario: expired_intent}
  - {id: intent_key_is_exact, scenario: intent_key_is_exact}
  - {id: intent_catch_up, scenario: intent_catch_up}
  - {id: intent_removal, scenario: intent_removal}

  # Paging and its limits.
  - {id: large_intents, scenario: large_intents}
  - {id: many_intents, scenario: many_intents}
  - {id: frozen_intents, scenario: frozen_intents}
  - {id: oversized_intent, scenario: oversized_intent}

  # Audiences and carriers.
  - {id: revoked_between_pages, scenario: revoked_between_pages}
  - {id: revoked_while_waiting, scenario: revoked_while_waiting}
  - {id: hidden_from_agent, scenario: hidden_from_agent}
  - {id: hidden_from_other_account, scenario: hidden_from_other_account}
  - {id: hidden_from_realm_member, scenario: hidden_from_realm_member}
  - {id: hidden_from_peer, scenario: hidden_from_peer}
  - {id: forbidden_carriers, scenario: forbidden_carriers}

  # The source gate.
  - {id: draft_lifecycle, scenario: draft_lifecycle}
  - {id: source_gate, scenario: source_gate}
  - {id: foreign_source, scenario: foreign_source}
  - {id: race_to_consume, scenario: race_to_consume, rounds: 8}
