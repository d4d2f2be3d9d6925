"""Puts traffic that we did not make to the Station's monitors and its model."""
