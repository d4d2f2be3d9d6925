"""The audit trail and the log. Neither is ever given personal content."""

from dataclasses import dataclass
from pathlib import Path

from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import Order

SYSTEM = "system"


@dataclass
class Journal:
    database: Database
    log_file: Path

    def accepted(self, request_id: str, account_id: str, order: Order) -> None:
        self.audit(request_id, account_id, f"{order.type.lower()} requested")

    def completed(self, request_id: str, subject_id: str) -> None:
        self.audit(request_id, SYSTEM, "completed")

    def audit(self, request_id: str, actor: str, action: str, detail: str | None = None) -> None:
        row = {"request_id": request_id, "actor": actor, "action": action, "detail": detail}
        self.database.insert("audit", **row)
        self.log(f"{request_id} {action}")

    def log(self, line: str) -> None:
        with self.log_file.open("a", encoding="utf-8") as file:
            print(line, file=file)
