format: 1
suite: privacy
id: stationcheck.vector.privacy.requests.v1
name: requests
description: Requests are accepted, listed and shown, with no content and no caching.
with_scenarios: true
