"""Faults in a client's MLS groups."""
