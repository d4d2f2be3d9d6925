format: 1
id: stationcheck.vector.account_data.write_requests.v1
name: write_requests
description: A write is one signed Event, and its payload alone gives the expected revision.
with_scenarios: true
