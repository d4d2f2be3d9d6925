format: 1
id: stationcheck.vector.account_data.registers.v1
name: registers
description: Each account and key has one register, which list and get show alike and which lasts.
with_scenarios: true

cases:
  - id: list_follows_writes
    description: Each device's list shows every accepted write at once, and no refused one.
    scenario: steps
    steps:
      - {do: list}
      - {do: put}
      - {do: list}
      - {do: put, device: laptop}
      - {do: list}
      - {do: put, expecting: 1, outcome: cas_conflict}
      - {do: list}
      - {do: list, device: laptop}
      - {do: delete}
      - {do: list}
      - {do: list, device: laptop}
      - {do: put}
      - {do: list, device: laptop}

  - id: recreated_key_outlives_gc
    description: The collector does not take a re-created key for the tombstone that it once was.
    scenario: steps
    steps:
      - {do: arrange, revision: 2, deleted: true}
      - {do: put}
      - {do: collect}
      - {do: list}

  - id: bare_tombstone_outlives_gc
    description: If a key that nobody wrote can be deleted, that revision is kept like any other.
    scenario: steps
    steps:
      - {do: delete, expecting: 0}
      - {do: collect}
      - {do: put}
      - {do: collect}

  - id: retry_after_gc
    description: The retry of a key's first write does not create it anew once its tombstone is gone.
    scenario: steps
    steps:
      - {do: put, name: create}
      - {do: delete, device: laptop}
      - {do: collect}
      - {do: retry, of: create}
      - {do: put}
      - {do: delete}
      - {do: collect}
      - {do: put, expecting: 2, outcome: cas_conflict}

  - id: deletion_value_outlives_gc
    description: The value that marks such a key as deleted stays readable by every device after GC.
    scenario: steps
    each_row: {deletion_mode: value_tombstone, creatable: true}
    steps:
      - {do: arrange, revision: 2}
      - {do: collect}
      - {do: get, device: laptop}
      - {do: list, device: laptop}
      - {do: put, device: laptop, expecting: 0, outcome: cas_conflict}

  - id: tombstone_outlives_restart
    description: A restart keeps a deleted key's revision, and then the value that re-creates it.
    scenario: steps
    steps:
      - {do: arrange, revision: 3, deleted: true}
      - {do: restart}
      - {do: list}
      - {do: put, expecting: 0, outcome: cas_conflict}
      - {do: put, expecting: 4, outcome: cas_conflict}
      - {do: put, expecting: 3, outcome: accepted, name: recreate}
      - {do: put, device: laptop}
      - {do: restart}
      - {do: list}
      - {do: retry, of: recreate}
      - {do: delete, expecting: 4, outcome: cas_conflict}
      - {do: delete, expecting: 5, outcome: accepted}

  - id: high_water_outlives_restart
    description: The revision of a collected tombstone is stored, not merely remembered.
    scenario: steps
    steps:
      - {do: arrange, revision: 3, deleted: true}
      - {do: collect}
      - {do: restart}
      - {do: list}
      - {do: put, expecting: 0, outcome: cas_conflict}
      - {do: put, expecting: 4, outcome: cas_conflict}
      - {do: put, expecting: 3, outcome: accepted}
