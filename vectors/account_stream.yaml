format: 1
id: stationcheck.vector.sync.account_stream.v1
name: account_stream
description: Baselines and deltas are bounded, frozen and complete, the Station's own rows included.

cases:
  - {id: long_catch_up, scenario: long_catch_up}
  - {id: five_channels, scenario: five_channels}
  - {id: frozen_baseline, scenario: frozen_baseline}
  - {id: approval_notification, scenario: approval_notification}

  # Keys that the Station writes.
  - {id: station_row_on_stream, scenario: station_row_on_stream}
  - {id: station_write_amid_baseline, scenario: station_write_amid_baseline}
  - {id: station_write_amid_intents, scenario: station_write_amid_intents}
  - {id: station_writes_by_cas, scenario: station_writes_by_cas}
  - {id: filters_spare_station_rows, scenario: filters_spare_station_rows}
  - {id: hint_replaces_nothing, scenario: hint_replaces_nothing}
  - id: station_row_removal
    scenario: station_row_removal
    each_row: {writer_authorities: station_cas}
  - id: delta_retention
    scenario: delta_retention
    each_row: {writer_authorities: station_cas}
  - id: gap_is_admitted
    scenario: gap_is_admitted
    each_row: {writer_authorities: station_cas}
