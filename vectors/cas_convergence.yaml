format: 1
id: ak.vector.account_data.cas_convergence.v1
name: cas_convergence
description: Devices converge on one value by compare-and-set, in turn and in real races.
with_scenarios: true

cases:
  - id: stale_write
    description: A write that missed another device's write conflicts, and learns what it missed.
    scenario: steps
    steps:
      - {do: arrange, revision: 7}
      - {do: put, device: laptop, expecting: 7, outcome: accepted}
      - {do: put, device: phone, expecting: 7, outcome: cas_conflict, name: late}
      - {do: retry, of: late}

  - id: wide_revision
    description: A revision that is right only in its lowest bits conflicts.
    scenario: steps
    steps:
      - {do: arrange, revision: 1}
      - {do: put, expecting: 4294967297, outcome: cas_conflict}
      - {do: delete, expecting: 4294967297, outcome: cas_conflict}

  - id: merged_retry
    description: After a conflict, one write at the reported revision is enough.
    scenario: steps
    steps:
      - {do: arrange, revision: 8}
      - {do: put, device: laptop, expecting: 7, outcome: cas_conflict}
      - {do: put, device: laptop, expecting: 8, outcome: accepted}
      - {do: get, device: phone}

  - id: delete_then_replace
    description: A delete and a replace expect one revision, and the delete arrives first.
    scenario: steps
    steps:
      - {do: arrange, revision: 7}
      - {do: delete, device: phone, expecting: 7, outcome: accepted}
      - {do: put, device: laptop, expecting: 7, outcome: cas_conflict}
      - {do: delete, device: laptop, expecting: 8}  # a second tombstone, or a refusal
      - {do: get, device: phone}

  - id: replace_then_delete
    description: A delete and a replace expect one revision, and the replace arrives first.
    scenario: steps
    steps:
      - {do: arrange, revision: 7}
      - {do: put, device: laptop, expecting: 7, outcome: accepted}
      - {do: delete, device: phone, expecting: 7, outcome: cas_conflict}
      - {do: delete, device: phone, expecting: 8, outcome: accepted}
      - {do: get, device: laptop}

  - id: phone_arrives_first
    description: Two replaces expect one revision. The loser's merge ends at revision 9.
    scenario: steps
    steps:
      - {do: arrange, revision: 7}
      - {do: put, device: phone, expecting: 7, outcome: accepted}
      - {do: put, device: laptop, expecting: 7, outcome: cas_conflict}
      - {do: put, device: laptop, expecting: 8, outcome: accepted}
      - {do: get, device: phone}

  - id: laptop_arrives_first
    description: The same two replaces in the other order end at revision 9 too.
    scenario: steps
    steps:
      - {do: arrange, revision: 7}
      - {do: put, device: laptop, expecting: 7, outcome: accepted}
      - {do: put, device: phone, expecting: 7, outcome: cas_conflict}
      - {do: put, device: phone, expecting: 8, outcome: accepted}
      - {do: get, device: laptop}

  - id: collected_tombstone
    description: A collected tombstone keeps its revision, so no old write brings the key back.
    scenario: steps
    steps:
      - {do: arrange, revision: 11, deleted: true}
      - {do: collect}
      - {do: put, device: laptop, expecting: 7, outcome: cas_conflict}
      - {do: put, device: laptop, expecting: 0, outcome: cas_conflict}
      - {do: put, device: laptop, expecting: 12, outcome: cas_conflict}
      - {do: delete, device: laptop, expecting: 0, outcome: cas_conflict}
      - {do: delete, device: laptop, expecting: 12, outcome: cas_conflict}
      - {do: get}
      - {do: list}
      - {do: put, expecting: 11, outcome: accepted}
      - {do: list}

  - id: second_create
    description: Of two Events that create one key, the second conflicts.
    scenario: steps
    steps:
      - {do: put, expecting: 0, outcome: accepted}
      - {do: put, expecting: 0, outcome: cas_conflict}
      - {do: delete, expecting: 0, outcome: cas_conflict}

  - id: recreate
    description: A deleted key is created again at its tombstone's revision, and at no other.
    scenario: steps
    steps:
      - {do: arrange, revision: 5, deleted: true}
      - {do: put, expecting: 0, outcome: cas_conflict}
      - {do: put, expecting: 4, outcome: cas_conflict}
      - {do: put, expecting: 6, outcome: cas_conflict}
      - {do: delete, expecting: 4, outcome: cas_conflict}
      - {do: delete, expecting: 6, outcome: cas_conflict}
      - {do: put, expecting: 5, outcome: accepted}

  - id: value_tombstone
    description: Such a key refuses delete. Its deletion is a value, which no stale write undoes.
    scenario: steps
    each_row: {deletion_mode: value_tombstone, creatable: true}
    steps:
      - {do: arrange, revision: 3}
      - {do: delete, expecting: 3, outcome: refused}
      - {do: put, expecting: 3, outcome: accepted}
      - {do: put, device: laptop, expecting: 3, outcome: cas_conflict}
      - {do: list, device: laptop}

  - id: future_revision
    description: A revision above the current one conflicts too, however far above.
    scenario: steps
    steps:
      - {do: put, expecting: 1, outcome: cas_conflict}
      - {do: put, expecting: 0, outcome: accepted}
      - {do: put, expecting: 2, outcome: cas_conflict}
      - {do: delete, expecting: 2, outcome: cas_conflict}
      - {do: put, expecting: 10, outcome: cas_conflict}
      - {do: put, expecting: 4294967297, outcome: cas_conflict}  # 2^32 + 1
      - {do: delete, expecting: 4294967297, outcome: cas_conflict}

  - id: delete_unwritten
    description: Deleting a key that nobody wrote is compared like any write, and may be refused.
    scenario: steps
    steps:
      - {do: delete, expecting: 3, outcome: cas_conflict}
      - {do: delete, expecting: 0}
      - {do: list}
      - {do: put}

  - id: many_lives
    description: The revision climbs by one through several deletions and re-creations.
    scenario: steps
    steps:
      - {do: arrange, revision: 2, deleted: true}
      - {do: put, device: laptop}
      - {do: delete}
      - {do: put, device: laptop}
      - {do: put}
      - {do: delete, device: laptop}
      - {do: put}
      - {do: delete}
      - {do: put, device: laptop}
      - {do: put, expecting: 9, outcome: cas_conflict}
      - {do: put, expecting: 1, outcome: cas_conflict}
      - {do: put, expecting: 10, outcome: accepted}
      - {do: list}

  - id: retry_at_once
    description: A retry of the latest write repeats its outcome or conflicts, and writes nothing.
    scenario: steps
    steps:
      - {do: put, name: create}
      - {do: retry, of: create}
      - {do: put, name: replace}
      - {do: retry, of: replace}
      - {do: delete, name: remove}
      - {do: retry, of: remove}

  - id: retry_after_newer_write
    description: A retry never undoes what another device has done since.
    scenario: steps
    steps:
      - {do: put, name: create}
      - {do: put, name: replace}
      - {do: put, device: laptop}
      - {do: retry, of: replace}
      - {do: retry, of: create}
      - {do: delete, device: laptop}
      - {do: retry, of: replace}
      - {do: retry, of: create}

  - id: retry_of_delete
    description: A retried delete does not remove the value that has been created since.
    scenario: steps
    steps:
      - {do: arrange, revision: 1}
      - {do: delete, name: remove}
      - {do: put, device: laptop}
      - {do: retry, of: remove}

  - id: retry_of_refused_write
    description: A write that conflicted leaves no trace, so its retry is compared afresh.
    scenario: steps
    steps:
      - {do: arrange, revision: 2}
      - {do: put, expecting: 1, outcome: cas_conflict, name: stale}
      - {do: put, device: laptop}
      - {do: retry, of: stale}
      - {do: delete, device: laptop}
      - {do: retry, of: stale}

  - id: race
    scenario: race
    rounds: 16

  - id: race_after_gc
    scenario: race_after_gc
    rounds: 16

  - id: back_to_back
    scenario: back_to_back
    rounds: 8

  - id: race_with_itself
    scenario: race_with_itself
    rounds: 8

  - id: race_on_other_keys
    scenario: race_on_other_keys
    rounds: 8

  - id: read_amid_writes
    scenario: read_amid_writes
    rounds: 12

  - id: unwritten_key
    scenario: unwritten_key
    each_row: {writer_authorities: holder_event}

  - id: lifecycle
    description: A key of this row is created, replaced, deleted and created again, all by CAS.
    scenario: steps
    each_row: {holder_self_operations: delete, creatable: true}
    steps:
      - {do: put, expecting: 0, outcome: accepted}
      - {do: put, device: laptop, expecting: 1, outcome: accepted}
      - {do: put, expecting: 1, outcome: cas_conflict}
      - {do: delete, expecting: 1, outcome: cas_conflict}
      - {do: list}
      - {do: delete, expecting: 2, outcome: accepted}
      - {do: put, device: laptop, expecting: 0, outcome: cas_conflict}
      - {do: put, device: laptop, expecting: 3, outcome: accepted}

  - id: lifecycle_without_delete
    description: A key of this row is created and replaced by CAS.
    scenario: steps
    each_row: {lacks_operation: delete, creatable: true}
    steps:
      - {do: put, expecting: 1, outcome: cas_conflict}
      - {do: put, expecting: 0, outcome: accepted, name: create}
      - {do: put, device: laptop, expecting: 0, outcome: cas_conflict}
      - {do: put, device: laptop, expecting: 1, outcome: accepted}
      - {do: retry, of: create}
