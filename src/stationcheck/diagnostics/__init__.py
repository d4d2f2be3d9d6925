"""Findings at a place in a file, and the formats in which `lint` and `validate` print them."""
