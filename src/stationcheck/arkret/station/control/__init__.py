"""The reference Station's own adapter, which it serves as the control API."""

from dataclasses import dataclass

from stationcheck.arkret.station.control.accounts import AccountControl
from stationcheck.arkret.station.control.mls import MlsControl


@dataclass
class Control(AccountControl, MlsControl):
    pass
