"""The station suite."""
