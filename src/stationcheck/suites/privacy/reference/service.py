"""The service's parts, put together."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from stationcheck.engine.hosting.parts import assembling
from stationcheck.suites.privacy.reference.blobs import Blobs
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.intake import Intake
from stationcheck.suites.privacy.reference.inventory import Inventory
from stationcheck.suites.privacy.reference.records import Journal
from stationcheck.suites.privacy.reference.requests import Orders
from stationcheck.suites.privacy.reference.roles import Access
from stationcheck.suites.privacy.reference.subjects import Subjects
from stationcheck.suites.privacy.reference.subtasks import Eraser
from stationcheck.suites.privacy.reference.tokens import Issuer, Tokens
from stationcheck.suites.privacy.reference.views import Views
from stationcheck.suites.privacy.reference.workbench import Workbench
from stationcheck.suites.privacy.reference.worker import Worker


class Service:
    def __init__(
        self, database: Database, cache: Blobs, objects: Blobs, log: Path, parts: Sequence[type]
    ) -> None:
        news = asyncio.Event()
        self.database, self.cache, self.objects = database, cache, objects
        self.issuer = Issuer(database)
        with assembling(parts) as part:
            self.tokens = part(Tokens)(self.issuer.jwks)
            self.journal = journal = part(Journal)(database, log)
            access = part(Access)(database)
            self.views = views = part(Views)(database, access)
            self.subjects = part(Subjects)(database, access)
            self.workbench = part(Workbench)(database)
            self.intake = part(Intake)(database, access, part(Orders)(), views, journal, news)
            eraser = part(Eraser)(database, cache, objects)
            self.worker = part(Worker)(database, part(Inventory)(database), eraser, journal, news)
