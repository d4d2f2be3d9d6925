format: 1
id: stationcheck.vector.sync.delivery_queue.v1
name: delivery_queue
description: Each device and Agent has one private, bounded queue, which only an ACK empties.
with_scenarios: true

cases:
  - {id: race_for_last_place, scenario: race_for_last_place, rounds: 8}
