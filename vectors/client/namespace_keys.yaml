format: 1
suite: client
id: stationcheck.vector.client.namespace_keys.v1
name: namespace_keys
description: Sensitive names are hidden behind a namespace key, whose rotation survives a crash.

cases:
  - {id: derived_key, scenario: derived_key}
  - {id: own_namespace_keys, scenario: own_namespace_keys}
  - {id: rotation_order, scenario: rotation_order}
  - {id: interrupted_rotation, scenario: interrupted_rotation}
  - {id: coexisting_keys, scenario: coexisting_keys}
