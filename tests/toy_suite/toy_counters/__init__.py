"""A suite for a service of counters: POST /counters/ID adds one, and GET reads it."""

from pathlib import Path

from stationcheck.engine.authoring.installed import OwnTable, SuiteEntry

ENTRY = SuiteEntry(
    __name__,
    subject="counter_service",
    tables=(OwnTable("paths", "path", "where your counters are, as counters=/PATH."),),
    data=Path(__file__).with_name("data"),
)
