"""The reference Station's own adapter, which it serves as the control API."""

from dataclasses import dataclass

from stationcheck.suites.station.reference.control.accounts import AccountControl
from stationcheck.suites.station.reference.control.mls import MlsControl
from stationcheck.suites.station.reference.control.peers import PeerControl


@dataclass
class Control(AccountControl, MlsControl, PeerControl):
    pass
