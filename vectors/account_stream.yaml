format: 1
id: stationcheck.vector.sync.account_stream.v1
name: account_stream
description: Baselines and deltas are bounded, frozen and complete, the Station's own rows included.
with_scenarios: true

cases:
  - id: station_row_removal
    scenario: station_row_removal
    each_row: {writer_authorities: station_cas}
  - id: delta_retention
    scenario: delta_retention
    each_row: {writer_authorities: station_cas}
  - id: gap_is_admitted
    scenario: gap_is_admitted
    each_row: {writer_authorities: station_cas}
