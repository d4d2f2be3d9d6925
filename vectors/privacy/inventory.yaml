format: 1
suite: privacy
id: stationcheck.vector.privacy.inventory.v1
name: inventory
description: An ACCESS counts the subject's data truly, in the categories that were asked for.
with_scenarios: true
