format: 1
id: stationcheck.vector.sync.cursors.v1
name: cursors
description: A cursor works only for its device, operation and filter, untouched and in time.

cases:
  - {id: tampered_cursor, scenario: tampered_cursor}
  - {id: borrowed_cursor, scenario: borrowed_cursor}
  - {id: cursor_of_other_operation, scenario: cursor_of_other_operation}
  - {id: cursor_of_other_filter, scenario: cursor_of_other_filter}
  - {id: id_as_cursor, scenario: id_as_cursor}
  - {id: refused_cursor_moves_nothing, scenario: refused_cursor_moves_nothing}
  - {id: revoked_cursor, scenario: revoked_cursor}
  - {id: expired_cursor, scenario: expired_cursor}
  - {id: week_old_cursor, scenario: week_old_cursor}
