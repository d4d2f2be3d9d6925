"""What keeps schemas from compiling, or would give them a meaning that nobody meant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath
from stationcheck.spec.canonical_size import KEYWORD, is_limit
from stationcheck.spec.documents import Document
from stationcheck.spec.drafts import DRAFTS, metaschema, short_name
from stationcheck.spec.keywords import reads_otherwise
from stationcheck.spec.library_errors import errors_at_once
from stationcheck.spec.patterns import flaw_of_pattern, patterns_of
from stationcheck.spec.schema_file import SchemaFile, Subschema
from stationcheck.spec.schema_set import Absent, Dangling, SchemaSet
from stationcheck.spec.violations import Explainer

_LONGEST_CIRCLE = 32


@dataclass(frozen=True)
class Flaw:
    document: Document
    path: JsonPath
    cause: str
    referrer: Subschema | None = None
    """The schema whose reference is at fault, if one is."""
    absent: Absent | None = None

    @property
    def error(self) -> FileError:
        return self.document.error(self.path, self.cause)


def part_of(subschema: Subschema) -> Subschema:
    """What is checked as a whole: its file's root, or itself if it stands under no keyword."""
    is_apart = isinstance(subschema.value, dict) and not subschema.is_indexed
    return subschema if is_apart else subschema.file.root


class Flaws:
    def __init__(self, schemas: SchemaSet) -> None:
        self._schemas = schemas
        self._found: dict[Subschema, list[Flaw]] = {}
        self._needs = defaultdict[Subschema, dict[Subschema, None]](dict)
        self._is_unclear: dict[tuple[SchemaFile, str], bool] = {}

    def of(self, part: Subschema) -> list[Flaw]:
        if part not in self._found:
            checked = () if part.file.document.bundled else self.by_metaschema(part)
            found = {(flaw.path, flaw.cause): flaw for flaw in (*checked, *self._own(part))}
            self._found[part] = list(found.values())
        return self._found[part]

    def needs_of(self, part: Subschema) -> Iterable[Subschema]:
        """The parts that it refers to."""
        self.of(part)
        return self._needs[part]

    def reachable_from(self, *subschemas: Subschema) -> list[Subschema]:
        """Their own parts, and all that those need."""
        found = list(dict.fromkeys(map(part_of, subschemas)))
        seen = set(found)
        for each in found:
            found += [other for other in self.needs_of(each) if other not in seen]
            seen.update(self.needs_of(each))
        return found

    def by_metaschema(self, part: Subschema) -> Iterator[Flaw]:
        document = part.file.document
        if part.draft not in DRAFTS:
            # The library would download a metaschema that it does not know.
            if custom := self._schemas.custom_metaschema(part):
                self._needs[part][part_of(custom)] = None
            else:
                cause = f"$schema must be one of {', '.join(DRAFTS)}"
                yield Flaw(document, (*part.path, "$schema"), cause)
        elif not metaschema(part.draft).is_valid(part.value):
            for each in Explainer().explain_all(errors_at_once(metaschema(part.draft), part.value)):
                yield Flaw(document, (*part.path, *each.path), f"not a valid JSON Schema: {each}")

    def _own(self, part: Subschema) -> Iterator[Flaw]:
        """What the compiler would trip over or pass by, since its own errors have no position."""
        document = part.file.document
        for subschema in part.walk() if part.path else part.file.subschemas.values():
            keywords, path = subschema.keywords, subschema.path
            for at, pattern in patterns_of(subschema):
                if cause := flaw_of_pattern(pattern):
                    yield Flaw(document, at, cause)
            if KEYWORD in keywords and not is_limit(keywords[KEYWORD]):
                yield Flaw(document, (*path, KEYWORD), f"{KEYWORD} must be a whole number")
            for keyword in ("$ref", "$dynamicRef"):
                if isinstance(text := keywords.get(keyword), str):
                    try:
                        self._check_reference(part, subschema, keyword)
                    except Dangling as dangling:
                        cause = f'{keyword} "{text}" {dangling}'
                        absent = dangling if isinstance(dangling, Absent) else None
                        yield Flaw(document, (*path, keyword), cause, subschema, absent)

    def _check_reference(self, part: Subschema, referrer: Subschema, keyword: str) -> None:
        target = self._schemas.target(referrer, referrer.keywords[keyword])
        if target is None:
            return
        self._needs[part][target.file.root] = None
        if not target.is_schema:
            raise Dangling("points at something that is no schema")
        self._needs[part][part_of(target)] = None
        if keyword == "$ref" and self._leads_back(referrer):
            raise Dangling("leads back to itself")
        if target.file is not referrer.file and self._has_two_meanings(target.file, referrer.draft):
            raise Dangling(
                f"names a file without $schema, which means one thing in "
                f"{short_name(referrer.draft)} and another in {short_name(target.file.root.draft)}"
                f". Give {target.file.document.file.name} a $schema"
            )

    def _has_two_meanings(self, file: SchemaFile, draft: str) -> bool:
        if "$schema" in file.root.keywords or draft == file.root.draft or draft not in DRAFTS:
            return False
        if (file, draft) not in self._is_unclear:
            self._is_unclear[file, draft] = reads_otherwise(file, draft)
        return self._is_unclear[file, draft]

    def _leads_back(self, start: Subschema) -> bool:
        reached: Subschema | None = start
        for _ in range(_LONGEST_CIRCLE):
            reached = reached and self._schemas.follow(reached)
            if reached is None or reached == start:
                break
        return reached == start
