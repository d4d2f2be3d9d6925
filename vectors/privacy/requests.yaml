format: 1
suite: privacy
id: stationcheck.vector.privacy.requests.v1
name: requests
description: Requests are accepted, listed and shown, with no content and no caching.

cases:
  - {id: accepted, scenario: accepted}
  - {id: closed_type, scenario: closed_type}
  - {id: detail_headers, scenario: detail_headers}
  - {id: etag_follows_state, scenario: etag_follows_state}
  - {id: etag_follows_subtasks, scenario: etag_follows_subtasks}
  - {id: no_content, scenario: no_content}
  - {id: listing, scenario: listing}
