format: 1
suite: client
id: stationcheck.vector.client.tails.v1
name: tails
description: Gaps, floors, a first sync, and streams that a bucket has no room for.

cases:
  - {id: missing_tail, scenario: missing_tail}
  - {id: limited_streams, scenario: limited_streams}
  - {id: unexplained_jump, scenario: unexplained_jump}
  - {id: floor_is_no_gap, scenario: floor_is_no_gap}
  - {id: floor_off_the_chain, scenario: floor_off_the_chain}
  - {id: initial_tails, scenario: initial_tails}
  - {id: tail_off_its_snapshot, scenario: tail_off_its_snapshot}
  - {id: first_screen, scenario: first_screen}
