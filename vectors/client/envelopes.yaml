format: 1
suite: client
id: stationcheck.vector.client.envelopes.v1
name: envelopes
description: Values are sealed and opened by the rules, and nothing flawed is used.

cases:
  - {id: written_envelope, scenario: written_envelope}
  - {id: fresh_nonces, scenario: fresh_nonces}
  - {id: sound_envelope, scenario: sound_envelope}
  - {id: malformed_envelope, scenario: malformed_envelope}
  - {id: forged_envelope, scenario: forged_envelope}
  - {id: forged_conflict, scenario: forged_conflict}
  - {id: invalid_station_value, scenario: invalid_station_value}
