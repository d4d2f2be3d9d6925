format: 1
suite: privacy
id: stationcheck.vector.privacy.subtasks.v1
name: subtasks
description: The six subtasks finish, fail and are retried.

cases:
  - {id: six_subtasks, scenario: six_subtasks}
  - {id: storage_outage, scenario: storage_outage}
  - {id: outside_index, scenario: outside_index}
  - {id: attempts_are_recorded, scenario: attempts_are_recorded}
