format: 1
suite: client
id: stationcheck.vector.client.stories.v1
name: stories
description: Every lie through every carrier, and every trouble more than once.
with_scenarios: true
