"""Faults that `scenarios/stream/fanout.py` must catch."""

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.messages import Refusal


@mutant(breaks="AD-5.1-17")
class HintsBeforeComparing(Registers):
    """Sends the update hint of a delete even when the delete conflicts."""

    def write(self, write: Write) -> Register:
        try:
            return super().write(write)
        except Refusal as refusal:
            if refusal.code == "cas_conflict" and write.is_tombstone:
                unborn = self.advance(write, self.read(write.account, write.key))
                self.fanout.hint(unborn, write.sender)
            raise


@mutant(breaks="AD-5.1-17")
class LogsEventBeforeComparing(Registers):
    """Appends a replace's Event to the stream's log outside the transaction that refuses it."""

    def write(self, write: Write) -> Register:
        try:
            return super().write(write)
        except Refusal as refusal:
            if refusal.code == "cas_conflict" and write.event and not write.is_tombstone:
                self.fanout.changes.record(write.account, Channel.EVENTS, write.key, write.event)
            raise
