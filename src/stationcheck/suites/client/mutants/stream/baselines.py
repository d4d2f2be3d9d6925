"""Faults that `scenarios/stream/baselines.py` must catch."""

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.revisions import entries_in
from stationcheck.suites.client.reference.failures import Unreadable
from stationcheck.suites.client.reference.stream.baselines import Baseline
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-2.3-1", also=["CS-3.3-8", "CS-12.3.1-1"])
class EachPageIsComplete(Baseline):
    """Reads `channels` where it should read `completed_channels`."""

    def completed(self, segment: JsonObject) -> list[str]:
        return list(segment["channels"])


@mutant(breaks="CS-2.3-1", also=["CS-3.3-8"])
class OneMarkerForAll(Baseline):
    """Takes the first completed channel for the end of the whole baseline."""

    def completed(self, segment: JsonObject) -> list[str]:
        return list(Channel) if segment["completed_channels"] else []


@mutant(breaks="CS-2.3-2")
class BaselineOverwrites(Subscriber):
    """Takes a baseline's rows for the truth, whatever has come since."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        if "baseline" in frame:
            for entry in entries_in(frame.get("account_data", {})):
                self.registers.save(entry)
        return super().apply(frame)
