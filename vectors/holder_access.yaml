format: 1
id: stationcheck.vector.account_data.holder_access.v1
name: holder_access
description: Only the holder's devices read or write the holder's data.
with_scenarios: true
