format: 1
suite: privacy
id: stationcheck.vector.privacy.households.v1
name: households
description: Several subjects and requests in one family, through refusals, failures and races.
with_scenarios: true
