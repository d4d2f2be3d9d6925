format: 1
suite: privacy
id: stationcheck.vector.privacy.subtasks.v1
name: subtasks
description: The six subtasks finish, fail and are retried.
with_scenarios: true
