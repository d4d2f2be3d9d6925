format: 1
id: stationcheck.vector.whole_world.v1
name: whole_world
description: Features in combination, under load, with awkward data and across upheavals.
with_scenarios: true

cases:
  - {id: keys_race_subscriber, scenario: keys_race_subscriber, rounds: 240}
  - {id: senders_race_recipients, scenario: senders_race_recipients, rounds: 240}
  - {id: posts_race_followers, scenario: posts_race_followers, rounds: 60}
