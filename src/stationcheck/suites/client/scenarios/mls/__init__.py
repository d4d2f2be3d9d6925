"""Real MLS groups (Client Sync §14 and §15)."""
