format: 1
id: stationcheck.vector.sync.realm_snapshots.v1
name: realm_snapshots
description: Current results, snapshots and the start of each window can be verified against the chain.

cases:
  - {id: same_rows_everywhere, scenario: same_rows_everywhere}
  - {id: current_cites_its_source, scenario: current_cites_its_source}
  - {id: current_under_the_floor, scenario: current_under_the_floor}
  - {id: initial_sync, scenario: initial_sync}

  # Windows.
  - {id: window_from_genesis, scenario: window_from_genesis}
  - {id: window_from_floor, scenario: window_from_floor}
  - {id: window_above_genesis, scenario: window_above_genesis}
  - {id: basis_can_be_verified, scenario: basis_can_be_verified}
  - {id: basis_across_a_change, scenario: basis_across_a_change}
  - {id: basis_outlives_restart, scenario: basis_outlives_restart}
  - {id: basis_is_the_readers_own, scenario: basis_is_the_readers_own}
  - {id: basis_no_longer_disclosable, scenario: basis_no_longer_disclosable}
  - {id: basis_lasts_as_its_cursor, scenario: basis_lasts_as_its_cursor}
