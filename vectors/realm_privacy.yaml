format: 1
id: stationcheck.vector.sync.realm_privacy.v1
name: realm_privacy
description: Hidden streams and members leave no trace in what others are shown.

cases:
  - {id: hidden_stream, scenario: hidden_stream}
  - {id: hidden_group, scenario: hidden_group}
  - {id: circle_of_realm_left, scenario: circle_of_realm_left}
  - {id: busy_or_idle, scenario: busy_or_idle}
  - {id: cursor_names_no_stream, scenario: cursor_names_no_stream}
  - {id: withheld_row, scenario: withheld_row}
  - {id: outside_the_realm, scenario: outside_the_realm}

  # The roster.
  - {id: roster_entries, scenario: roster_entries}
  - {id: roster_stays_inside, scenario: roster_stays_inside}
