"""Validates documents against one schema."""
