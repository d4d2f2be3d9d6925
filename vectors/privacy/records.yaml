format: 1
suite: privacy
id: stationcheck.vector.privacy.records.v1
name: records
description: The outbox, statuses, audit records and the tombstone, as the adapter reports them.
with_scenarios: true
