format: 1
suite: privacy
id: stationcheck.vector.privacy.roles.v1
name: roles
description: Roles, families and tenants follow from a verified token alone.
with_scenarios: true
