"""The station suite: it judges an Arkret Station."""

from stationcheck.engine.authoring.installed import SuiteEntry

ENTRY = SuiteEntry(__name__, subject="station", has_editions=True)
