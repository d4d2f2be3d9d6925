format: 1
suite: privacy
id: stationcheck.vector.privacy.idempotency.v1
name: idempotency
description: One key makes one request, however often and whenever it is sent.
with_scenarios: true
