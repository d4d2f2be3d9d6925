format: 1
suite: client
id: stationcheck.vector.client.baselines.v1
name: baselines
description: A baseline replaces only once it is complete, and never undoes a delta.

cases:
  - {id: paged_baseline, scenario: paged_baseline}
  - {id: delta_amid_baseline, scenario: delta_amid_baseline}
  - {id: paged_intents, scenario: paged_intents}
  - {id: older_result, scenario: older_result}
