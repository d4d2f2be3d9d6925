format: 1
suite: privacy
id: stationcheck.vector.privacy.residue.v1
name: residue
description: The runner's own search of the stores finds nothing of a deleted subject.

cases:
  - {id: nothing_left, scenario: nothing_left}
  - {id: namesake, scenario: namesake}
  - {id: no_copies, scenario: no_copies}
  - {id: reason_is_not_kept, scenario: reason_is_not_kept}
  - {id: reason_is_never_kept, scenario: reason_is_never_kept}
  - {id: quiet_logs, scenario: quiet_logs}
