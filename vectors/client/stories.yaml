format: 1
suite: client
id: stationcheck.vector.client.stories.v1
name: stories
description: Every lie through every carrier, and every trouble more than once.
with_scenarios: true
cases:
  - id: loss_amid_resync
    description: A loss, a conflict and a demand for a new baseline all meet one another.
    scenario: story
    steps:
      - {do: send, count: 3, how: limited}
      - {do: resync, how: slowly}
      - {do: lose, how: framed}
      - {do: edit, how: mixed, count: 2}
      - {do: resend}
      - {do: settle}
      - {do: resync}
      - {do: resend}
