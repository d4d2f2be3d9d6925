format: 1
id: stationcheck.vector.sync.mls_delivery.v1
name: mls_delivery
description: A scope takes only current ciphertext, and a Commit is written with its Welcomes or not at all.

cases:
  - {id: plaintext_until_genesis, scenario: plaintext_until_genesis}
  - {id: scopes_activate_apart, scenario: scopes_activate_apart}
  - {id: stale_ciphertext, scenario: stale_ciphertext}
  - {id: revision_follows_members, scenario: revision_follows_members}
  - {id: revoked_sender, scenario: revoked_sender}

  # Welcomes.
  - {id: commit_with_its_welcomes, scenario: commit_with_its_welcomes}
  - {id: welcome_for_full_queue, scenario: welcome_for_full_queue}
  - {id: welcome_retried, scenario: welcome_retried}
  - {id: commit_public_welcome_private, scenario: commit_public_welcome_private}
