"""A specification as one run sees it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stationcheck.spec.chapters import Chapter, read_chapters
from stationcheck.spec.documents import Document
from stationcheck.spec.editions import BASE, edition_of, editions
from stationcheck.spec.folders import Folders, Supplied
from stationcheck.spec.schemas import Schema, Schemas


class Spec:
    def __init__(
        self,
        overlay: Path | None = None,
        edition: str | None = None,
        *,
        alone: bool = False,
        suite_data: Path | None = None,
    ) -> None:
        """Without an edition it has that of the overlay, if that is a checkout, or else `base`."""
        self.overlay = overlay
        supplied = Supplied.read(overlay) if overlay else Supplied()
        self.is_checkout = supplied.is_checkout
        named = editions()[edition] if edition else None
        own = edition_of(supplied.schemas) if supplied.is_checkout else None
        self.edition = named or own or BASE
        self.edition_given_by = "--edition" if named else "the --spec checkout" if own else None
        self.folders = Folders(supplied, self.edition, alone=alone, suite_data=suite_data)
        self.schemas = Schemas(self.folders)
        self.fallbacks: list[str] = []
        """What the checkout lacks, and ours stands in for."""
        self.unchecked = set[str]()
        """The missing targets of references that the checkout's schemas need."""
        # What the program relies on in its own formats is not for --spec to change.
        self._own_folders = Folders(Supplied(), self.edition, suite_data=suite_data)
        self._own_schemas = Schemas(self._own_folders)

    @cached_property
    def chapters(self) -> list[Chapter]:
        """Their text, if the overlay has it."""
        return read_chapters(self.overlay) if self.overlay else []

    def schema_for(self, what: str, ours: str, theirs: str | None = None) -> Schema:
        """`ours` and `theirs` are references. A checkout may lack its own, or parts of that."""
        if not self.is_checkout:
            return self.schemas.get(theirs or ours)
        if not self.schemas.is_supplied(theirs or ours):
            self.fallbacks.append(f"the schema of {what}")
            return self.schemas.get(ours, bundled=True)
        schema = self.schemas.get(theirs or ours)
        self.unchecked.update(schema.gaps)
        return (
            replace(schema, beside=self.schemas.get(ours, bundled=True)) if schema.gaps else schema
        )

    def own_schema(self, name: str, definition: str | None = None) -> Schema:
        """The schema of one of stationcheck's own formats, such as ("vector", "steps")."""
        fragment = f"#/$defs/{definition}" if definition else ""
        return self._own_schemas.get(f"schemas/stationcheck-{name}.schema.json{fragment}")

    def own_document(self, name: str) -> Document:
        return self._own_folders.get(name)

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
