format: 1
suite: client
id: stationcheck.vector.client.deliveries.v1
name: deliveries
description: Each delivery is validated, handled once, and ACKed only then.

cases:
  - {id: invalid_delivery, scenario: invalid_delivery}
  - {id: both_branches, scenario: both_branches}
  - {id: redelivery, scenario: redelivery}
  - {id: distinct_messages, scenario: distinct_messages}
  - {id: sender_at_another_station, scenario: sender_at_another_station}
  - {id: distinct_welcomes, scenario: distinct_welcomes}
  - {id: conflicting_delivery, scenario: conflicting_delivery}
  - {id: repeated_notification, scenario: repeated_notification}
  - {id: killed_in_handler, scenario: killed_in_handler}
  - {id: killed_at_ack, scenario: killed_at_ack}
  - {id: failing_handler, scenario: failing_handler}
  - {id: lost_deliveries, scenario: lost_deliveries}
  - {id: lost_in_the_list, scenario: lost_in_the_list}
