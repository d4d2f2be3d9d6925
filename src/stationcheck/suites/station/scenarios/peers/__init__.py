"""Replication between Stations."""
