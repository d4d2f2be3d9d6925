"""Puts a suite's official vectors together, from our mapping and from a checkout's fixtures."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from stationcheck.arkret.official.checkout import Checkout, Fixture
from stationcheck.arkret.official.layouts import Entry
from stationcheck.arkret.official.mapping import Mappings, VectorMapping
from stationcheck.arkret.official.offline import Unsettled, offline_players
from stationcheck.arkret.official.playing import NotUnderstood, Player, Script
from stationcheck.engine.authoring.catalogue import Catalogue
from stationcheck.engine.authoring.scenario import Case, Play, scenario
from stationcheck.engine.authoring.vectors import Vector
from stationcheck.engine.verdicts.official import OfficialCase, OfficialVector
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import Span

_FIXTURES = "fixtures"
_OUTSIDE = "It is about other chapters than Account Data and Client Sync."
_NO_FIXTURE = "Its inputs are in a fixture. Give --spec a checkout that has it."
_NO_CASE = "No case of a fixture in the checkout names it."
_OTHER_SUITE = {
    "station": "It binds a client. See --suite client.",
    "client": "It binds a Station. See --suite station.",
}


def with_official(
    suite: str, spec: Spec, vectors: Sequence[Vector], players: Mapping[str, Player]
) -> tuple[list[Vector], Catalogue]:
    """The suite's vectors, and one more if there are fixtures to play."""
    builder = _Builder(suite, spec, vectors, players)
    catalogue = builder.catalogue()
    summary = "The cases of the checkout's fixtures, played from their files."
    played = Vector("stationcheck.vector.fixtures.v1", _FIXTURES, summary, tuple(builder.played))
    return [*vectors, *([played] if played.cases else [])], catalogue


def _named(key: str) -> OfficialCase:
    of, _, name = key.rpartition("/")
    return OfficialCase(name, of or None)


async def _never(_: object) -> None:
    """Stands for a case that cannot be played."""


class _Builder:
    def __init__(
        self, suite: str, spec: Spec, vectors: Sequence[Vector], players: Mapping[str, Player]
    ) -> None:
        self._suite, self._spec, self._live = suite, spec, players
        self._offline = offline_players(spec)
        # A user's case of the same name may do anything.
        self._ours = defaultdict[str, list[Case]](list)
        for case in (case for vector in vectors for case in vector.cases if case.bundled):
            for name in {case.id, case.family}:
                self._ours[name].append(case)
        self._mappings = Mappings(spec)
        self._checkout = Checkout(spec.folders.find, spec.folders.all_in(_FIXTURES))
        self._taken = Counter[str]()
        self.played: list[Case] = []

    def catalogue(self) -> Catalogue:
        mappings, checkout = self._mappings, self._checkout
        fixtures = defaultdict[str, list[Fixture]](list)
        for fixture in checkout.fixtures:
            for name in fixture.vectors:
                fixtures[name].append(fixture)
        names = dict.fromkeys([*mappings.vectors, *checkout.active, *fixtures])
        profiles = {p.id: p for p in (*mappings.profiles, *checkout.profiles(mappings.vectors))}
        return Catalogue(
            [self._vector(name, fixtures[name]) for name in names],
            mappings.groups | checkout.groups,
            list(profiles.values()),
        )

    def _vector(self, name: str, fixtures: list[Fixture]) -> OfficialVector:
        mapping = self._mappings.vectors.get(name)
        vector = OfficialVector(name, outside=mapping is None)
        if name in self._checkout.rows and name not in self._checkout.active:
            return replace(vector, note="The registry does not have it as active.")
        if fixtures:
            cases = [case for each in fixtures for case in self._of_fixture(name, each, mapping)]
        elif mapping:
            cases = [self._mapped(name, _named(key), row) for key, row in mapping.rows.items()]
        else:
            cases = []
        if cases:
            return replace(vector, cases=tuple(cases))
        why = _NO_CASE if fixtures else (mapping.reason or _NO_FIXTURE) if mapping else _OUTSIDE
        return replace(vector, note=why)

    def _of_fixture(
        self, vector: str, fixture: Fixture, mapping: VectorMapping | None
    ) -> list[OfficialCase]:
        if obstacle := self._checkout.obstacle(fixture):
            verdict, why = obstacle
            case = OfficialCase(fixture.name, otherwise=verdict, note=why)
            # One of ours must not drop out of a wildcard or a profile unnoticed.
            gates = mapping and verdict is Verdict.UNTESTED
            return [self._as_case(vector, case, _never, Script({}), why) if gates else case]
        mapping = mapping or VectorMapping({}, None, None)
        entries = (entry for own, entry in fixture.entries if own == vector)
        return [self._of_entry(vector, entry, mapping) for entry in entries]

    def _of_entry(self, vector: str, entry: Entry, mapping: VectorMapping) -> OfficialCase:
        case = OfficialCase(entry.name, entry.of, offline=entry.shape in self._offline)
        row = mapping.row_of(entry)
        if "reason" in row and not case.offline:
            return replace(case, note=row["reason"])
        if entry.shape:
            own = row.get(self._suite, {})
            return self._from_file(vector, entry, replace(case, mutant=own.get("mutant")))
        if vector not in self._mappings.vectors:
            return replace(case, note=_OUTSIDE)
        if gap := mapping.gap(entry):
            return self._as_case(vector, case, _never, Script({}), gap)
        return self._mapped(vector, case, row)

    def _mapped(self, vector: str, case: OfficialCase, row: JsonObject) -> OfficialCase:
        own: JsonObject = row.get(self._suite, {})
        if row.get("offline"):
            return replace(case, offline=True, note=_NO_FIXTURE)
        if not own:
            return replace(case, note=row.get("reason", _OTHER_SUITE[self._suite]))
        if self._spec.edition not in Span.of(own):
            return self._of_another_edition(case)
        if "cases" not in own:
            return replace(case, note=_NO_FIXTURE)
        if missing := [name for name in own["cases"] if name not in self._ours]:
            return replace(case, note=f"A file of --spec has replaced our case {missing[0]}.")
        tried = [each for name in own["cases"] for each in self._ours[name]]
        clauses = own.get("clauses") or [
            c for each in tried for c in (*each.judged, *each.may_fail)
        ]
        return replace(
            case,
            judged_by=tuple(each.id for each in tried),
            clauses=tuple(dict.fromkeys([*clauses, vector])),
            note=own.get("note"),
            unobserved=tuple(own.get("unobserved", ())),
            mutant=own["mutant"],
        )

    def _from_file(self, vector: str, entry: Entry, case: OfficialCase) -> OfficialCase:
        shape = str(entry.shape)
        player = (self._offline if case.offline else self._live).get(shape)
        if player is None:
            return replace(case, note=_OTHER_SUITE[self._suite])
        try:
            definition = self._spec.own_schema("fixtures", "offline" if case.offline else shape)
            if violation := definition.violation(entry.body):
                raise NotUnderstood(str(violation))
            script = player.read(entry.body)
        except NotUnderstood as why:
            return self._as_case(vector, case, _never, Script({}), f"not understood: {why}")
        except Unsettled as why:
            return replace(case, note=str(why))
        if self._spec.edition not in script.editions:
            return self._of_another_edition(case)
        return self._as_case(vector, case, player.play, script)

    def _of_another_edition(self, case: OfficialCase) -> OfficialCase:
        note = f"It rests on a way in which the edition {self._spec.edition.id} differs."
        return replace(case, otherwise=Verdict.NOT_APPLICABLE, note=note)

    def _as_case(
        self,
        vector: str,
        case: OfficialCase,
        play: Play,
        script: Script,
        obstacle: str | None = None,
    ) -> OfficialCase:
        family = "offline" if case.offline else "fixture"
        self._taken[key := f"{family} {case.name.lower()}"] += 1
        again = f",{self._taken[key]}" if self._taken[key] > 1 else ""
        own = Case(
            f"{family}[{case.name}{again}]",
            _FIXTURES,
            f"The case {case.name} of {vector}.",
            scenario(expects=vector)(play),
            script.arguments,
            (),
            frozenset(script.needs),
            obstacle=obstacle,
            bundled=True,
            expects=vector,
            offline=case.offline,
        )
        self.played.append(own)
        told = replace(case, note=script.note, unobserved=script.unobserved)
        return replace(told, judged_by=(own.id,), clauses=(vector,))
