format: 1
suite: client
id: stationcheck.vector.client.key_backup.v1
name: key_backup
description: The account secret is in the key backup, and is recovered from it.
with_scenarios: true
