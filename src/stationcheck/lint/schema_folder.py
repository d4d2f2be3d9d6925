"""The tree's schemas as a set, with validators from both libraries for those that are sound."""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

import jsonschema_rs

from stationcheck.jsondata import pointer
from stationcheck.lint.tree import ARTIFACTS, PUBLISHED, Tree
from stationcheck.spec.documents import Document
from stationcheck.spec.schema_file import SchemaFile, Subschema, join
from stationcheck.spec.schema_set import (
    DEFAULT_DRAFT,
    Dangling,
    Flaw,
    SchemaSet,
    compile_options,
    draft_of,
)
from stationcheck.spec.schemas import BASE

if TYPE_CHECKING:
    import jsonschema


class SchemaFolder:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.set = SchemaSet(self._find)
        self.files = [self.set.add(d, BASE + quote(d.name)) for d in tree.within("schemas")]
        self._homes = {PUBLISHED: "", BASE: ""} | {
            join(file.root.base, "."): file.document.name.rpartition("/")[0] + "/"
            for file in self.files
        }
        self._compiled: dict[tuple[str, bool], jsonschema_rs.Validator] = {}

    def named_by(self, reference: str) -> Subschema | None:
        """A path from the artifacts folder or an `$id` of Arkret's, with any fragment."""
        try:
            return self.set.resolve(BASE + reference.removeprefix(PUBLISHED))
        except Dangling:
            return None

    def is_unread(self, reference: str) -> bool:
        return reference.removeprefix(PUBLISHED).partition("#")[0] in self._unread

    def is_into_unread_file(self, flaw: Flaw, file: SchemaFile) -> bool:
        """That file has a finding of its own, and every reference into it would only repeat it."""
        owner = file.subschemas[flaw.path[:-1]]
        uri = join(owner.base, owner.keywords[str(flaw.path[-1])]).partition("#")[0]
        return self._name_of(uri) in self._unread

    @cached_property
    def _unread(self) -> set[str]:
        return set(self._tree.names) - self._tree.documents.keys()

    def _name_of(self, uri: str) -> str | None:
        folder = join(uri, ".")
        for home in (folder, BASE, PUBLISHED):
            if home in self._homes and uri.startswith(home):
                return self._homes[home] + unquote(uri[len(home) :])
        return None

    def _find(self, uri: str) -> Document | None:
        name = self._name_of(uri)
        file = self._tree.locate(ARTIFACTS + name) if name else None
        found = self._tree.load(file) if file else None
        return found if isinstance(found, Document) else None

    @cached_property
    def sound(self) -> set[SchemaFile]:
        """Those that have no flaw, and need no file that has."""
        reached = self.set.reachable_from(*self.files)
        users: dict[SchemaFile, list[SchemaFile]] = {file: [] for file in reached}
        for file in reached:
            for other in self.set.neighbours_of(file):
                users[other].append(file)
        ids = Counter(file.root.base for file in reached)
        unsound = {file for file in reached if self.set.flaws_of(file) or ids[file.root.base] > 1}
        for file in (queue := list(unsound)):
            queue += [user for user in users[file] if user not in unsound]
            unsound.update(users[file])
        return set(reached) - unsound

    def validator(self, subschema: Subschema, *, formats: bool = True) -> jsonschema_rs.Validator:
        """Raises ValueError if it does not compile."""
        key = (_address(subschema), formats)
        if key not in self._compiled:
            try:
                self._compiled[key] = jsonschema_rs.validator_for(
                    _referring_to(subschema),
                    registry=self._registry,
                    offline=True,
                    **compile_options(formats=formats),
                )
            except (ValueError, jsonschema_rs.ReferencingError) as error:
                raise ValueError(str(error).partition("\n")[0]) from None
        return self._compiled[key]

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        """Built once: a retriever would hand every file over again for each validator."""
        resources = [(file.uri, file.document.value) for file in self.sound]
        return jsonschema_rs.Registry(resources, retriever=lambda uri: self.set.resolve(uri).value)

    def second_opinion(self, subschema: Subschema) -> "jsonschema.protocols.Validator":
        """Python's jsonschema, which Arkret's own lint uses. It asserts no format here."""
        return self._python_validator.evolve(schema=_referring_to(subschema))

    @cached_property
    def _python_validator(self) -> "jsonschema.protocols.Validator":
        """Made once: each new one would copy the whole registry."""
        from jsonschema import Draft202012Validator
        from referencing import Registry, Resource
        from referencing.jsonschema import DRAFT202012

        names = (
            (name, s) for file in self.sound for name, s in file.names.items() if "#" not in name
        )
        resources = [(name, Resource.from_contents(s.value, DRAFT202012)) for name, s in names]
        return Draft202012Validator({}, registry=Registry[Any]().with_resources(resources))


def _address(subschema: Subschema) -> str:
    """From its `$id`, if it has one, since that is what its own references start from."""
    return f"{subschema.file.root.base}#{quote(pointer(subschema.path), safe='/$~')}"


def _referring_to(subschema: Subschema) -> dict[str, str]:
    return {"$schema": draft_of(subschema.file) or DEFAULT_DRAFT, "$ref": _address(subschema)}
