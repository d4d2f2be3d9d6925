format: 1
id: stationcheck.vector.official_variants.v1
name: official_variants
description: What official vectors demand beyond any clause. A failure here fails only that vector.
with_scenarios: true
