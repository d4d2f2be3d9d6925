"""The family's workbench: one page, with the panel that submits a full inventory (§6)."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import Answer, Request
from stationcheck.suites.privacy.terms import CATEGORIES

PATH = "/workbench"

_FILES = Path(__file__).with_name("page")


@dataclass
class Workbench:
    database: Database

    words: ClassVar[dict[str, str]] = {
        "language": "en",
        "title": "Family workbench",
        "elder": "Elder",
        "heading": "Privacy requests",
        "lead": "Find out how much we hold about this elder.",
        "open": "Start a full inventory",
        "panel": "Full inventory",
        "public_id": "Public id",
        "scope": "What is counted",
        "profile": "Profile",
        "consents": "Consents",
        "device_bindings": "Device bindings",
        "conversations": "Calls",
        "transcripts": "Transcripts",
        "summaries": "Summaries",
        "stories": "Stories",
        "memories": "Memories",
        "counts_only": "You get only a count for each category, and the status of the request "
        "and its subtasks.",
        "no_content": "No personal content is copied into the request, the audit or the logs.",
        "confirm": "I confirm this scope",
        "submit": "Submit",
        "cancel": "Cancel",
        "history": "Earlier requests",
        "empty": "There are none yet.",
        "refresh": "Refresh",
        "submitted": "The request was accepted.",
        "failed": "That did not work:",
        "no_elders": "Your family has no elders yet.",
        "token": "Your bearer token",
        "sign_in": "Sign in",
    }
    behaviour: ClassVar[str] = "Workbench"
    """The class of workbench.js that runs the page, or an expression for a subclass."""

    def page(self) -> tuple[str, str]:
        """Its HTML, which needs no other file, and its Content-Security-Policy."""
        import jinja2  # only those who open the page pay for it

        style = self.style()
        script = f"{_read('workbench.js')}\nnew ({self.behaviour})().start();\n"
        template = jinja2.Template(self.markup(), autoescape=True, undefined=jinja2.StrictUndefined)
        html = template.render(
            words=self.words,
            categories=self.categories(),
            notices=[self.words[name] for name in self.notices()],
            style=style,
            script=script,
        )
        own = f"style-src {_hash(style)}; script-src {_hash(script)}; connect-src 'self'"
        return html, f"default-src 'none'; img-src 'self' data:; frame-ancestors 'none'; {own}"

    def markup(self) -> str:
        return _read("workbench.html.jinja")

    def style(self) -> str:
        return _read("workbench.css")

    def categories(self) -> Sequence[str]:
        return CATEGORIES

    def notices(self) -> Sequence[str]:
        return ("counts_only", "no_content")

    async def elders(self, request: Request) -> Answer:
        rows = self.database.rows(
            "SELECT id, display_name FROM subject JOIN membership USING (family_id)"
            " WHERE account_id = ? AND status = 'active' ORDER BY display_name",
            request.account_id,
        )
        return Answer({"items": [{"id": each, "display_name": name} for each, name in rows]})

    def session(self, subject_id: str, token: str) -> JsonObject:
        """What a browser holds once a member has signed in and chosen that subject."""
        return {"path": f"{PATH}?subject={subject_id}", "session_storage": {"token": token}}

    def settings(self) -> dict[str, str]:
        """The [workbench] table that a user would write for this page."""
        words = self.words
        buttons = {name: f"button: {words[name]}" for name in ("open", "submit", "cancel")}
        return {
            **{name: words[name] for name in (*CATEGORIES, "counts_only", "no_content")},
            **buttons,
            "panel": f"form: {words['panel']}",
            "confirm": f"checkbox: {words['confirm']}",
            "switch": f"combobox: {words['elder']}",
            "widths": "1280, 320",
        }


def _read(name: str) -> str:
    return (_FILES / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
