format: 1
suite: client
id: stationcheck.vector.client.deliveries.v1
name: deliveries
description: Each delivery is validated, handled once, and ACKed only then.
with_scenarios: true
