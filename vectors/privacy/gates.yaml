format: 1
suite: privacy
id: stationcheck.vector.privacy.gates.v1
name: gates
description: A DELETE takes a reason, the exact name and no live call, and freezes its subject at once.

cases:
  - {id: reason_length, scenario: reason_length}
  - {id: exact_confirmation, scenario: exact_confirmation}
  - {id: live_call, scenario: live_call}
  - {id: vanished_subject, scenario: vanished_subject}
  - {id: frozen_at_once, scenario: frozen_at_once}
  - {id: readable_while_deleting, scenario: readable_while_deleting}
  - {id: readable_once_deleted, scenario: readable_once_deleted}
