format: 1
suite: client
id: stationcheck.vector.client.current.v1
name: current
description: Current results and members are the Station's word, within their scope.

cases:
  - {id: misscoped_result, scenario: misscoped_result}
  - {id: timeline_is_not_current, scenario: timeline_is_not_current}
  - {id: current_is_not_history, scenario: current_is_not_history}
  - {id: sidecar_cut, scenario: sidecar_cut}
  - {id: partial_roster, scenario: partial_roster}
  - {id: member_at_two_stations, scenario: member_at_two_stations}
  - {id: former_member, scenario: former_member}
