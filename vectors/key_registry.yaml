format: 1
id: stationcheck.vector.account_data.key_registry.v1
name: key_registry
description: A key allows only the self operations that its registry row lists.
with_scenarios: true

cases:
  - id: forbidden_put
    scenario: forbidden_put
    each_row: {lacks_operation: put}

  - id: forbidden_delete
    scenario: forbidden_delete
    each_row: {lacks_operation: delete}

  - id: draft_without_agent
    scenario: draft_without_agent
    each_row: {source_gated: true}
