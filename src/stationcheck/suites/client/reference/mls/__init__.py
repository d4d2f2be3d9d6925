"""MLS groups, for a client that has asked for them (Client Sync §14 and §15)."""
