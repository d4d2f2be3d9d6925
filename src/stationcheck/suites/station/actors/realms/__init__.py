"""Realms as the judge meets them: made by the adapter, and read over the wire."""
