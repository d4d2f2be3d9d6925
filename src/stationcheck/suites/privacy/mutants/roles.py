"""Faults that `scenarios/roles.py` must catch."""

from typing import ClassVar

import jwt

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.reference.messages import Request, Subject
from stationcheck.suites.privacy.reference.roles import MANAGE, READ, VIEW, Access
from stationcheck.suites.privacy.reference.tokens import AUDIENCE, ISSUER, Tokens
from stationcheck.suites.privacy.reference.views import Views


@mutant(breaks="PR-2-1", also=["PR-4-3"])
class EditorsRead(Access):
    """Lets editors read requests."""

    roles: ClassVar = Access.roles | {READ: ("owner", "admin", "editor")}


@mutant(breaks="PR-2-2")
class AdminsManage(Access):
    """Lets administrators submit requests."""

    roles: ClassVar = Access.roles | {MANAGE: ("owner", "admin")}


@mutant(breaks="PR-2-3", also=["PR-4-3"])
class OwnerOfAnyFamily(Access):
    """Looks a role up by tenant, and not by family."""

    def role(self, request: Request, subject: Subject) -> str | None:
        role: str | None = self.database.value(
            "SELECT role FROM membership JOIN family ON family.id = family_id"
            " WHERE account_id = ? AND tenant_id = ?",
            *(request.account_id, subject.tenant_id),
        )
        return role


@mutant(breaks="PR-2-3")
class TrustsFamilyHeader(Access):
    """Takes the browser's word for the family that it is working in."""

    def role(self, request: Request, subject: Subject) -> str | None:
        if request.headers.get("X-Family-Id") != subject.family_id:
            return super().role(request, subject)
        query = "SELECT role FROM membership WHERE account_id = ?"
        return str(self.database.value(query, request.account_id))


@mutant(breaks="PR-2-3")
class UnverifiedSignature(Tokens):
    """Checks a token's claims, but not who signed them."""

    def claims(self, token: str) -> JsonObject:
        return jwt.decode(
            token,
            options={
                "verify_signature": False,
                "verify_exp": True,
                "verify_aud": True,
                "verify_iss": True,
            },
            audience=AUDIENCE,
            issuer=ISSUER,
        )


@mutant(breaks="PR-4-3")
class DetailByIdAlone(Views):
    """Takes the id for a secret, and asks only for the role in the caller's own family."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        query = "SELECT role FROM membership WHERE account_id = ?"
        if self.database.value(query, request.account_id) not in self.access.roles[READ]:
            super().check_reader(request, subject_id)


@mutant(breaks="PR-2-1")
class EditorReadsFrozenDetail(Views):
    """For a frozen subject, the detail checks membership and no role."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        status = self.database.value("SELECT status FROM subject WHERE id = ?", subject_id)
        self.access.demand(request, subject_id, READ if status == "active" else VIEW)


@mutant(breaks="PR-4-3", also=["PR-2-1"])
class DetailForAnyMember(Views):
    """Looks up a request's family, and asks only whether the caller is in it."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        self.access.demand(request, subject_id, VIEW)
