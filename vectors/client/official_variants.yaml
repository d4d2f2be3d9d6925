format: 1
id: stationcheck.vector.client.official_variants.v1
name: official_variants
suite: client
description: What official vectors demand beyond any clause. A failure here fails only that vector.
with_scenarios: true
