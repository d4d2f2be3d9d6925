"""The service's parts, put together."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from stationcheck.engine.parts import assembling
from stationcheck.privacy.service.access import Access
from stationcheck.privacy.service.blobs import Blobs
from stationcheck.privacy.service.database import Database
from stationcheck.privacy.service.eraser import Eraser
from stationcheck.privacy.service.intake import Intake
from stationcheck.privacy.service.inventory import Inventory
from stationcheck.privacy.service.journal import Journal
from stationcheck.privacy.service.orders import Orders
from stationcheck.privacy.service.subjects import Subjects
from stationcheck.privacy.service.tokens import Issuer, Tokens
from stationcheck.privacy.service.views import Views
from stationcheck.privacy.service.worker import Worker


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
            self.intake = part(Intake)(database, access, part(Orders)(), views, journal, news)
            eraser = part(Eraser)(database, cache, objects)
            self.worker = part(Worker)(database, part(Inventory)(database), eraser, journal, news)
