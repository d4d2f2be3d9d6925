format: 1
suite: client
id: stationcheck.vector.client.recovery.v1
name: recovery
description: The client resumes from its cursor, and starts over when that is dead.

cases:
  - {id: saved_cursor, scenario: saved_cursor}
  - {id: reconnection, scenario: reconnection}
  - {id: dead_cursor, scenario: dead_cursor}
  - {id: dead_amid_baseline, scenario: dead_amid_baseline}
  - {id: commits_outlive_cursor, scenario: commits_outlive_cursor}
  - {id: stale_revision, scenario: stale_revision}
  - {id: order_of_recovery, scenario: order_of_recovery}
