format: 1
suite: privacy
id: stationcheck.vector.privacy.inventory.v1
name: inventory
description: An ACCESS counts the subject's data truly, in the categories that were asked for.

cases:
  - {id: true_counts, scenario: true_counts}
  - {id: fresh_counts, scenario: fresh_counts}
  - {id: counts_within_bounds, scenario: counts_within_bounds}
  - {id: known_categories, scenario: known_categories}
  - {id: all_by_default, scenario: all_by_default}
  - {id: only_those_asked_for, scenario: only_those_asked_for}
  - {id: access_moves_forward, scenario: access_moves_forward}
