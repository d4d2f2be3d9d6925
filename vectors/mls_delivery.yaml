format: 1
id: stationcheck.vector.sync.mls_delivery.v1
name: mls_delivery
description: A scope takes only current ciphertext, and a Commit is written with its Welcomes or not at all.
with_scenarios: true
