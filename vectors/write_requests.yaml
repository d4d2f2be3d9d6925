format: 1
id: stationcheck.vector.account_data.write_requests.v1
name: write_requests
description: A write is one signed Event, and its payload alone gives the expected revision.

cases:
  - {id: forged_write, scenario: forged_write}
  - {id: misshapen_payload, scenario: misshapen_payload}
  - {id: event_for_another_key, scenario: event_for_another_key}
  - {id: unusable_revision, scenario: unusable_revision}
  - {id: revision_alias, scenario: revision_alias}
  - {id: revision_in_query, scenario: revision_in_query}
