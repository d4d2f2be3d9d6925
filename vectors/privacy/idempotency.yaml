format: 1
suite: privacy
id: stationcheck.vector.privacy.idempotency.v1
name: idempotency
description: One key makes one request, however often and whenever it is sent.

cases:
  - {id: key_length, scenario: key_length}
  - {id: replayed_access, scenario: replayed_access}
  - {id: replayed_deletion, scenario: replayed_deletion}
  - {id: replayed_after_failure, scenario: replayed_after_failure}
  - {id: reused_deletion_key, scenario: reused_deletion_key}
  - {id: reused_key, scenario: reused_key}
  - {id: concurrent_duplicates, scenario: concurrent_duplicates}
  - {id: separate_keys, scenario: separate_keys}
