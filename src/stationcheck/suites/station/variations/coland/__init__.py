"""A stand-in for the way in which Coland is given accounts, devices, Agents, sessions and Realms.

It follows arkret-org/coland at 2e35f802, and the validators of arkret-rust-sdk which that calls.
Where Coland admits more than is modelled here, the answer is `not_implemented`. Accounts that the
control API has made keep the reference's rules.
"""

from stationcheck.suites.station.variations.coland.identity import (
    KeysInBundle,
    LoggedStation,
    NamedNotary,
)
from stationcheck.suites.station.variations.coland.routes import ColandProblems, PrivateRoutes
from stationcheck.suites.station.variations.coland.sessions import IntrospectedSessions
from stationcheck.suites.station.variations.coland.settings import ConfiguredQueue
from stationcheck.suites.station.variations.coland.store import ColandTables
from stationcheck.suites.station.variations.coland.submissions import (
    GovernedSubmissions,
    OnlyWhatWasSigned,
)

PARTS = (
    ColandTables,
    ColandProblems,
    ConfiguredQueue,
    LoggedStation,
    NamedNotary,
    KeysInBundle,
    PrivateRoutes,
    IntrospectedSessions,
    GovernedSubmissions,
    OnlyWhatWasSigned,
)
