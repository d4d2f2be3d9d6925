format: 1
suite: privacy
id: stationcheck.vector.privacy.roles.v1
name: roles
description: Roles, families and tenants follow from a verified token alone.

cases:
  - {id: reading_roles, scenario: reading_roles}
  - {id: reading_a_deletion, scenario: reading_a_deletion}
  - {id: managing_roles, scenario: managing_roles}
  - {id: foreign_detail, scenario: foreign_detail}
  - {id: foreign_family, scenario: foreign_family}
  - {id: unverified_token, scenario: unverified_token}
