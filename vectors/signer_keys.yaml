format: 1
id: stationcheck.vector.sync.signer_keys.v1
name: signer_keys
description: An Agent's key is given on demand, for that Agent, that reader and the current revision.
with_scenarios: true
