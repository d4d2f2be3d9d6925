"""Registers, and the pending intents that drafts consume."""
