"""The client suite: it judges an Arkret client, through a driver."""

from stationcheck.engine.authoring.installed import SuiteEntry

ENTRY = SuiteEntry(__name__, subject="client", judges_a_server=False, has_editions=True)
