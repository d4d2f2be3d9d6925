format: 1
suite: client
id: stationcheck.vector.client.windows.v1
name: windows
description: A window counts only once a snapshot or the whole chain vouches for its start.

cases:
  - {id: false_basis, scenario: false_basis}
  - {id: preview_window, scenario: preview_window}
  - {id: unflagged_window, scenario: unflagged_window}
  - {id: display_preview, scenario: display_preview}
  - {id: scan_above_a_floor, scenario: scan_above_a_floor}
  - {id: scan_of_a_neighbour, scenario: scan_of_a_neighbour}
  - {id: scan_of_a_broken_chain, scenario: scan_of_a_broken_chain}
