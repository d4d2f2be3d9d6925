"""Realms and their Commit streams."""
