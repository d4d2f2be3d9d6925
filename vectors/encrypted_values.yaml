format: 1
id: stationcheck.vector.account_data.encrypted_values.v1
name: encrypted_values
description: The Station keeps an envelope as it came, and never looks inside.
with_scenarios: true
