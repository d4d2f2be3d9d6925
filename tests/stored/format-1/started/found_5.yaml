format: 1
id: stationcheck.vector.explore.found_5.v1
name: found_5_vector
cases:
  - id: found_5
    description: Found by explore, where it failed AD-5.1-3.
    scenario: steps
    row: "ak.contacts.realm.<realm_id>"
    steps:
      - {do: put, expecting: 1, name: put_1}
      - {do: put}
      - {do: retry, of: put_1}
