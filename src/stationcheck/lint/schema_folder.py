"""The tree's schemas as a set, with validators from both libraries for those that are sound."""

from collections import Counter
from copy import deepcopy
from functools import cached_property, reduce
from operator import getitem
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from stationcheck.jsondata import JsonPath, pointer
from stationcheck.lint.tree import ARTIFACTS, PUBLISHED, Tree
from stationcheck.spec.compiler import Compiler
from stationcheck.spec.documents import Document
from stationcheck.spec.drafts import DEFAULT_DRAFT, DRAFTS
from stationcheck.spec.error_search import errors_in, violations_in
from stationcheck.spec.schema_file import SchemaFile, Subschema, join
from stationcheck.spec.schema_flaws import Flaw, Flaws
from stationcheck.spec.schema_set import Dangling, SchemaSet
from stationcheck.spec.schemas import SUPPLIED
from stationcheck.spec.unknowns import Unknowns
from stationcheck.spec.violations import Violation

if TYPE_CHECKING:
    import jsonschema


class SchemaFolder:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.set = SchemaSet(self._find)
        self.files = [self.set.add(d, SUPPLIED + quote(d.name)) for d in tree.within("schemas")]
        self._homes = {PUBLISHED: "", SUPPLIED: ""} | {
            join(file.root.base, "."): file.document.name.rpartition("/")[0] + "/"
            for file in self.files
        }
        self._flaws = Flaws(self.set)
        self._unknowns = Unknowns()
        self._compilers: dict[bool, Compiler] = {}

    def named_by(self, reference: str) -> Subschema | None:
        """A path from the artifacts folder or an `$id` of Arkret's, with any fragment."""
        try:
            return self.set.resolve(SUPPLIED + reference.removeprefix(PUBLISHED))
        except Dangling:
            return None

    def is_unread(self, reference: str) -> bool:
        return reference.removeprefix(PUBLISHED).partition("#")[0] in self._unread

    @property
    def flaws(self) -> list[Flaw]:
        """A file that cannot be read has a finding, which no reference into it needs to repeat."""
        found = (flaw for part in self._parts for flaw in self._flaws.of(part))
        return [flaw for flaw in found if not self._is_into_unread_file(flaw)]

    def _is_into_unread_file(self, flaw: Flaw) -> bool:
        if flaw.referrer is None:
            return False
        uri = join(flaw.referrer.base, flaw.referrer.keywords[str(flaw.path[-1])])
        return self._name_of(uri.partition("#")[0]) in self._unread

    @cached_property
    def _parts(self) -> list[Subschema]:
        return self._flaws.reachable_from(*(file.root for file in self.files))

    @cached_property
    def _unread(self) -> set[str]:
        return set(self._tree.names) - self._tree.documents.keys()

    def _name_of(self, uri: str) -> str | None:
        folder = join(uri, ".")
        for home in (folder, SUPPLIED, PUBLISHED):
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
        """Those that have no flaw but for what is absent, and need no file that has."""
        users: dict[SchemaFile, list[SchemaFile]] = {part.file: [] for part in self._parts}
        for part in self._parts:
            for other in self._flaws.needs_of(part):
                users[other.file].append(part.file)
        ids = Counter(file.root.base for file in users)
        flawed = {p.file for p in self._parts if not all(f.absent for f in self._flaws.of(p))}
        unsound = flawed | {file for file in users if ids[file.root.base] > 1}
        for file in (queue := list(unsound)):
            queue += [user for user in users[file] if user not in unsound]
            unsound.update(users[file])
        return users.keys() - unsound

    def violation(self, subschema: Subschema, value: Any) -> Violation | None:
        """One that nothing absent could excuse. Raises ValueError if it does not compile."""
        compiler = self._compiler(formats=True)
        is_valid = compiler.validator(subschema).is_valid
        if self._unknowns.may_be(is_valid, value, valid=True):
            return None
        for found in violations_in(compiler, subschema, value):
            # What is absent may have been what evaluates a member.
            if "unevaluated" not in found.keyword or not self.meets_the_absent(subschema, value):
                return found
        return None

    def meets_the_absent(self, subschema: Subschema, value: Any) -> bool:
        validator = self._compiler(formats=True).validator(subschema)
        return bool(self._unknowns.questions(lambda v: not list(validator.iter_errors(v)), value))

    def is_surely_valid(self, subschema: Subschema, value: Any) -> bool:
        is_valid = self._compiler(formats=True).validator(subschema).is_valid
        return not self._unknowns.may_be(is_valid, value, valid=False)

    def take_as_valid(self, subschema: Subschema, value: Any) -> None:
        is_valid = self._compiler(formats=True).validator(subschema).is_valid
        self._unknowns.learn_from_valid(is_valid, value)

    def is_plainly_valid(self, subschema: Subschema, value: Any) -> bool:
        """With formats and Arkret's own keyword left aside."""
        errors = errors_in(self._compiler(formats=False), subschema, value)
        return all(error.kind.name.startswith("x-") for error in errors)

    def _compiler(self, *, formats: bool) -> Compiler:
        if formats not in self._compilers:
            compiler = Compiler(self.set, formats=formats, unknowns=self._unknowns)
            compiler.preload(file.root for file in self.sound)
            self._compilers[formats] = compiler
        return self._compilers[formats]

    def second_opinion(self, subschema: Subschema) -> "jsonschema.protocols.Validator":
        """Python's jsonschema, which Arkret's own lint uses. It asserts no format here."""
        return self._python_validator.evolve(schema=_referring_to(subschema))

    @cached_property
    def _python_validator(self) -> "jsonschema.protocols.Validator":
        """Made once: each new one would copy the whole registry."""
        from jsonschema import Draft202012Validator
        from referencing import Registry, Resource
        from referencing.jsonschema import DRAFT202012

        resources = [
            (name, Resource.from_contents(_at(value, named[0].path), DRAFT202012))
            for file in self.sound
            for value in [self._without_the_absent(file)]
            for name, named in file.names.items()
        ]
        return Draft202012Validator({}, registry=Registry[Any]().with_resources(resources))

    def _without_the_absent(self, file: SchemaFile) -> Any:
        absent = [flaw.path for flaw in self._flaws.of(file.root) if flaw.absent]
        value = deepcopy(file.document.value) if absent else file.document.value
        for *path, keyword in absent:
            del _at(value, tuple(path))[keyword]
        return value


def _at(value: Any, path: JsonPath) -> Any:
    return reduce(getitem, path, value)


def _referring_to(subschema: Subschema) -> dict[str, str]:
    """From its file's `$id`, if that has one, since its own references start from there."""
    address = f"{subschema.file.root.base}#{quote(pointer(subschema.path), safe='/$~')}"
    draft = subschema.draft if subschema.draft in DRAFTS else DEFAULT_DRAFT
    return {"$schema": draft, "$ref": address}
