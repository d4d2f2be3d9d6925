"""Deadlines, concurrency and signals."""
