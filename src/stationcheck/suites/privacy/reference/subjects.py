"""The product's ordinary endpoints, as far as a frozen subject must vanish from them (§2)."""

from dataclasses import dataclass

from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import Answer, Request, Subject, new_id
from stationcheck.suites.privacy.reference.roles import VIEW, Access, demand_active

LISTS = {"stories": "story", "devices": "device_binding", "exports": "export_task"}


@dataclass
class Subjects:
    database: Database
    access: Access

    async def show(self, request: Request) -> Answer:
        subject = self.visible(request)
        return Answer({"id": subject.id, "display_name": subject.display_name})

    async def rows(self, table: str, request: Request) -> Answer:
        subject = self.visible(request)
        ids = self.database.column(f"SELECT id FROM {table} WHERE subject_id = ?", subject.id)
        return Answer({"items": [{"id": each, "subject_id": subject.id} for each in ids]})

    async def start_export(self, request: Request) -> Answer:
        """Nothing here carries it out."""
        task = {"subject_id": self.exportable(request).id, "id": new_id("export")}
        self.database.insert("export_task", **task, status="PENDING")
        return Answer(task, 202)

    def exportable(self, request: Request) -> Subject:
        return self.visible(request)

    def visible(self, request: Request) -> Subject:
        demand_active(subject := self.access.demand(request, request.target, VIEW))
        return subject
