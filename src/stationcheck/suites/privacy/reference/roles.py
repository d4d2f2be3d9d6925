"""Who may do what to a subject, from the token's account alone (§2)."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import Refusal, Request, Subject

READ, MANAGE, VIEW = "privacy.read", "privacy.manage", "subject.view"


@dataclass
class Access:
    database: Database

    roles: ClassVar[dict[str, tuple[str, ...]]] = {
        READ: ("owner", "admin"),
        MANAGE: ("owner",),
        VIEW: ("owner", "admin", "editor", "viewer"),
    }

    def demand(self, request: Request, subject_id: str, capability: str) -> Subject:
        """Another family's subject is answered like one that does not exist."""
        found = self.database.rows("SELECT * FROM subject WHERE id = ?", subject_id)
        role = self.role(request, Subject(*found[0])) if found else None
        if role is None:
            raise Refusal(404, "NOT_FOUND")
        if role not in self.roles[capability]:
            raise Refusal(403, "FORBIDDEN")
        return Subject(*found[0])

    def role(self, request: Request, subject: Subject) -> str | None:
        query = "SELECT role FROM membership WHERE account_id = ? AND family_id = ?"
        role: str | None = self.database.value(query, request.account_id, subject.family_id)
        return role


def demand_active(subject: Subject) -> None:
    if subject.status != "active":
        raise Refusal(404, "NOT_FOUND")
