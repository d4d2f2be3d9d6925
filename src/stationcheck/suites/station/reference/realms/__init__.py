"""Realms: their Commit streams, and what a member is shown of them."""
