format: 1
suite: client
id: stationcheck.vector.client.strand_watches.v1
name: strand_watches
description: The failure of a Strand's watch does not stop a Sidecar.
with_scenarios: true
