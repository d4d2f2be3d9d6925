format: 1
suite: client
id: stationcheck.vector.client.intents.v1
name: intents
description: An intent that has ended stays so, and the channel's baseline can be redone.
with_scenarios: true
