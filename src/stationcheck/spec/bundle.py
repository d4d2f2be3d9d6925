"""A specification as one run sees it."""

from pathlib import Path
from typing import Any

from stationcheck.spec.documents import Document
from stationcheck.spec.folders import Folders
from stationcheck.spec.schemas import Schema, Schemas


class Spec:
    def __init__(
        self, overlay: Path | None = None, *, alone: bool = False, suite_data: Path | None = None
    ) -> None:
        self.overlay = overlay
        self.folders = Folders(overlay, alone=alone, suite_data=suite_data)
        self.schemas = Schemas(self.folders)
        # What the program relies on in its own formats is not for --spec to change.
        self._own_folders = Folders(suite_data=suite_data)
        self._own_schemas = Schemas(self._own_folders)

    def own_schema(self, name: str, definition: str | None = None) -> Schema:
        """The schema of one of stationcheck's own formats, such as ("vector", "steps")."""
        fragment = f"#/$defs/{definition}" if definition else ""
        return self._own_schemas.get(f"schemas/stationcheck-{name}.schema.json{fragment}")

    def own_schema_source(self, file: str) -> Any:
        return self._own_folders.get(f"schemas/{file}").value

    def registry(self, name: str, definition: str) -> Document:
        """A registry file, checked for all that we read from it."""
        document = self.folders.get(f"registry/{name}.json")
        self.own_schema("registries", definition).require(document, document.value)
        return document


def rows_by(document: Document, member: str, identifier: str) -> dict[str, tuple[int, Any]]:
    """The rows of a registry with their positions, by an identifier that must not repeat."""
    rows: dict[str, tuple[int, Any]] = {}
    for index, row in enumerate(document.value[member]):
        if row[identifier] in rows:
            cause = f'{identifier} "{row[identifier]}" stands in an earlier row too'
            raise document.error((member, index, identifier), cause)
        rows[row[identifier]] = (index, row)
    return rows
