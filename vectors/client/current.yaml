format: 1
suite: client
id: stationcheck.vector.client.current.v1
name: current
description: Current results and members are the Station's word, within their scope.
with_scenarios: true
