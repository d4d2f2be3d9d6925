format: 1
suite: client
id: stationcheck.vector.client.intents.v1
name: intents
description: An intent that has ended stays so, and the channel's baseline can be redone.

cases:
  - {id: no_resurrection, scenario: no_resurrection}
  - {id: ended_before_its_page, scenario: ended_before_its_page}
  - {id: abandoned_pages, scenario: abandoned_pages}
  - {id: no_inference, scenario: no_inference}
