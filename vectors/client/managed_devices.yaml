format: 1
suite: client
id: stationcheck.vector.client.managed_devices.v1
name: managed_devices
description: A device of a Realm's Bot or Ghost takes Welcomes, and stops at anything else.
with_scenarios: true
