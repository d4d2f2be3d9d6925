"""A conformance runner for Arkret Stations, with a verdict for each normative clause."""

__version__ = "0.1.0"
