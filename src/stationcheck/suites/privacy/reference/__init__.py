"""The reference service: an API, an outbox and a worker."""
