format: 1
suite: privacy
id: stationcheck.vector.privacy.records.v1
name: records
description: The outbox, statuses, audit records and the tombstone, as the adapter reports them.

cases:
  - {id: access_is_recorded, scenario: access_is_recorded}
  - {id: deletion_is_recorded, scenario: deletion_is_recorded}
  - {id: refusal_changes_nothing, scenario: refusal_changes_nothing}
  - {id: access_is_audited, scenario: access_is_audited}
  - {id: rows_after_deletion, scenario: rows_after_deletion}
  - {id: vectors_after_deletion, scenario: vectors_after_deletion}
  - {id: references_after_deletion, scenario: references_after_deletion}
  - {id: tombstone, scenario: tombstone}
