format: 1
suite: client
id: stationcheck.vector.client.chains.v1
name: chains
description: Every row is verified, and a bad one costs its frame.

cases:
  - {id: forged_row, scenario: forged_row}
  - {id: wrong_head, scenario: wrong_head}
  - {id: forged_history, scenario: forged_history}
  - {id: clocks_run_backwards, scenario: clocks_run_backwards}
  - {id: realms_share_no_position, scenario: realms_share_no_position}
  - {id: no_governance_replay, scenario: no_governance_replay}
  - {id: unresolved_rows, scenario: unresolved_rows}
  - {id: own_commit_moves_no_head, scenario: own_commit_moves_no_head}
