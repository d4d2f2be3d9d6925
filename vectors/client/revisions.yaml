format: 1
suite: client
id: stationcheck.vector.client.revisions.v1
name: revisions
description: Conflicts are merged, revisions only rise, and a frame is kept with its cursor.

cases:
  - {id: merged_retry, scenario: merged_retry}
  - {id: lower_revision, scenario: lower_revision}
  - {id: replayed_revision, scenario: replayed_revision}
  - {id: conflicting_revision, scenario: conflicting_revision}
  - {id: broken_off_frame, scenario: broken_off_frame}
  - {id: killed_while_saving, scenario: killed_while_saving}
