format: 1
id: stationcheck.vector.sync.delivery_queue.v1
name: delivery_queue
description: Each device and Agent has one private, bounded queue, which only an ACK empties.

cases:
  - {id: expiry_deletes_nothing, scenario: expiry_deletes_nothing}
  - {id: one_queue, scenario: one_queue}
  - {id: private_queue, scenario: private_queue}
  - {id: redelivery, scenario: redelivery}
  - {id: cursor_deletes_nothing, scenario: cursor_deletes_nothing}
  - {id: paging_deletes_nothing, scenario: paging_deletes_nothing}
  - {id: cumulative_ack, scenario: cumulative_ack}
  - {id: large_messages, scenario: large_messages}
  - {id: token_outlives_resync, scenario: token_outlives_resync}
  - {id: borrowed_token, scenario: borrowed_token}
  - {id: queue_outlives_restart, scenario: queue_outlives_restart}

  # Welcomes and Agents.
  - {id: both_kinds_in_order, scenario: both_kinds_in_order}
  - {id: agent_queue, scenario: agent_queue}
  - {id: agent_with_new_key, scenario: agent_with_new_key}

  # Capacity.
  - {id: expired_messages_take_room, scenario: expired_messages_take_room}
  - {id: full_queue, scenario: full_queue}
  - {id: hints_evict_nothing, scenario: hints_evict_nothing}
  - {id: race_for_last_place, scenario: race_for_last_place, rounds: 8}
  - {id: batch_with_full_recipient, scenario: batch_with_full_recipient}
  - {id: welcomes_count_too, scenario: welcomes_count_too}
