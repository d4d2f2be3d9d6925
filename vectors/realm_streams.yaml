format: 1
id: stationcheck.vector.sync.realm_streams.v1
name: realm_streams
description: Each stream is a signed chain of its own, which a member can find, select, follow and scan.

cases:
  # Buckets and discovery.
  - {id: window_for_each_stream, scenario: window_for_each_stream}
  - {id: boundaries_are_per_stream, scenario: boundaries_are_per_stream}
  - {id: discovery_gives_anchors, scenario: discovery_gives_anchors}
  - {id: discovery_amid_change, scenario: discovery_amid_change}
  - {id: streams_come_and_go, scenario: streams_come_and_go}
  - {id: more_streams_than_fit, scenario: more_streams_than_fit}

  # Scans.
  - {id: scan_in_pages, scenario: scan_in_pages}
  - {id: long_messages, scenario: long_messages}
  - {id: independent_chains, scenario: independent_chains}
  - {id: readable_floor, scenario: readable_floor}

  # Selections.
  - {id: selection_is_the_window, scenario: selection_is_the_window}
  - {id: selections_resume_apart, scenario: selections_resume_apart}
  - {id: cursor_of_other_selection, scenario: cursor_of_other_selection}
  - {id: stream_selected_twice, scenario: stream_selected_twice}
  - {id: selection_out_of_bounds, scenario: selection_out_of_bounds}
  - {id: sixty_four_selected, scenario: sixty_four_selected}
  - {id: busy_stream_starves_none, scenario: busy_stream_starves_none}
  - {id: no_filter_cuts_the_chain, scenario: no_filter_cuts_the_chain}

  # The committed-event subscription, and cursors.
  - {id: commits_of_chosen_realms, scenario: commits_of_chosen_realms}
  - {id: commits_of_hidden_stream, scenario: commits_of_hidden_stream}
  - {id: backlog_of_commits, scenario: backlog_of_commits}
  - {id: commits_of_foreign_realm, scenario: commits_of_foreign_realm}
  - {id: cursors_on_realm_surfaces, scenario: cursors_on_realm_surfaces}
  - {id: cursor_of_old_scope, scenario: cursor_of_old_scope}
  - {id: removed_while_waiting, scenario: removed_while_waiting}
  - {id: week_old_commit_cursor, scenario: week_old_commit_cursor}
  - {id: cursor_of_other_station, scenario: cursor_of_other_station}

  # What is no Commit.
  - {id: no_frontiers, scenario: no_frontiers}
  - {id: no_second_source_of_welcomes, scenario: no_second_source_of_welcomes}
  - {id: only_commits_have_positions, scenario: only_commits_have_positions}
  - {id: private_state_gets_no_commit, scenario: private_state_gets_no_commit}
  - {id: notification_cites_its_source, scenario: notification_cites_its_source}
