format: 1
id: stationcheck.vector.account_data.encrypted_values.v1
name: encrypted_values
description: The Station keeps an envelope as it came, and never looks inside.

cases:
  - {id: opaque_value, scenario: opaque_value}
  - {id: value_as_body, scenario: value_as_body}
  - {id: malformed_envelope, scenario: malformed_envelope}
