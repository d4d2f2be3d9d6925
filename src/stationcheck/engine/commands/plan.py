"""Turns selectors into the cases to run and the clauses to judge."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.settings import Shard, list_command
from stationcheck.engine.verdicts.official import OfficialVector, Profile
from stationcheck.engine.verdicts.scope import Scope, SelectedClause, matches
from stationcheck.errors import UsageError, did_you_mean
from stationcheck.spec.clauses import WIRE_SUBJECT, Clause


@dataclass(frozen=True)
class Plan:
    cases: Sequence[Case]
    left_out: Sequence[Case]
    without: frozenset[str]
    clauses: Sequence[Clause]
    """Each gets a verdict, tested or not."""
    watched: Mapping[str, Clause]
    """Further clauses, which get a verdict only if something breaks them."""
    elsewhere: Sequence[Case] = ()
    """Selected, but for another shard to run, or deselected afterwards."""
    vectors: Sequence[OfficialVector] = ()
    profiles: Sequence[Profile] = ()
    excluded: Sequence[Case] = ()

    def only(self, case_ids: Collection[str]) -> Self:
        kept = [case for case in self.cases if case.id in case_ids]
        others = [case for case in self.cases if case.id not in case_ids]
        return replace(self, cases=kept, elsewhere=[*self.elsewhere, *others])

    def share_of(self, shard: Shard) -> Self:
        """In turns, so that each shard gets as many of the slow vectors' cases."""
        return self.only({case.id for case in self.cases[shard.index - 1 :: shard.count]})

    def scope(self) -> Scope:
        selected = {clause.id: self._selected(clause) for clause in self.clauses}
        selected |= {clause.id: SelectedClause(clause) for clause in self.watched.values()}
        left_out = tuple(case.id for case in self.left_out)
        return Scope(selected, frozenset(self.watched), left_out, self.vectors, self.profiles)

    def _selected(self, clause: Clause) -> SelectedClause:
        left_out = [case for case in self.left_out if clause.id in case.clauses]
        without = sorted({need for case in left_out for need in case.needs & self.without})
        elsewhere = sum(clause.id in case.clauses for case in self.elsewhere)
        excluded = sum(clause.id in case.clauses for case in self.excluded)
        return SelectedClause(clause, len(left_out), tuple(without), elsewhere, excluded)


def excluding(suite: Suite, plan: Plan, selectors: Sequence[str]) -> Plan:
    """A clause loses its verdict, and the cases that are about nothing else."""
    case_ids, clauses = set[str](), set[str]()
    for selector in selectors:
        own = {clause for clause in suite.clauses if matches(clause, selector)}
        official = suite.official.vectors_named(selector)
        named = _cases_named(suite, selector).union(*(vector.case_ids for vector in official))
        if not (own or named or official):
            raise UsageError(f"--exclude: {_nothing_matches(suite, selector)}")
        case_ids, clauses = case_ids | named, clauses | own
    case_ids |= {c.id for c in plan.cases if c.clauses and clauses.issuperset(c.clauses)}
    return replace(
        plan,
        cases=[case for case in plan.cases if case.id not in case_ids],
        excluded=[case for case in plan.cases if case.id in case_ids],
        clauses=[clause for clause in plan.clauses if clause.id not in clauses],
        watched={name: each for name, each in plan.watched.items() if name not in clauses},
    )


def make_plan(
    suite: Suite,
    selectors: Sequence[str] = (),
    without: Collection[str] = (),
    *,
    insist: bool = True,
) -> Plan:
    """With `insist`, a case that a selector spells out gates for want of a new feature too."""
    left_out_features = frozenset(feature.lower() for feature in without)
    if unknown := left_out_features - suite.features.keys():
        feature = min(unknown)
        hint = did_you_mean(feature, suite.features) or f" Choose from {', '.join(suite.features)}."
        raise UsageError(f'There is no feature "{feature}" to run without.{hint}')

    vectors, profiles = _official(suite, selectors)
    gating = {vector.id for vector in vectors if vector.selected}
    named_cases = {case_id for each in vectors if each.selected for case_id in each.case_ids}
    named_clauses = set() if selectors else {clause.id for clause in suite.own_clauses}
    for selector in selectors:
        cases = _cases_named(suite, selector)
        clauses = {clause.id for clause in suite.own_clauses if matches(clause.id, selector)}
        official = suite.official.vectors_named(selector) or suite.official.profiles_named(selector)
        if not cases and not clauses and not official:
            raise UsageError(_nothing_matches(suite, selector))
        named_cases |= cases
        named_clauses |= clauses

    spelt_out = {selector.strip().lower() for selector in selectors if insist}

    def planned(case: Case) -> Case:
        is_spelt_out = bool(spelt_out & {case.id.lower(), case.family.lower()})
        is_asked = is_spelt_out or case.expects in gating or case.vector.lower() in spelt_out
        may_lack = frozenset() if is_spelt_out else suite.new_needs(case)
        return replace(case, may_lack=may_lack, advisory=not is_asked)

    chosen = [
        planned(c)
        for c in suite.cases
        if c.id in named_cases
        or named_clauses & {*c.clauses, *c.may_fail}
        or (c.expects and not selectors)
    ]
    selected = named_clauses.union(*(c.clauses for c in chosen if c.id in named_cases))
    # Who names only clauses asks about those alone. Otherwise any fault that is seen counts.
    watches_all = bool(named_cases) or not selectors
    return Plan(
        cases=[case for case in chosen if not case.needs & left_out_features],
        left_out=[case for case in chosen if case.needs & left_out_features],
        without=left_out_features,
        clauses=[clause for clause in suite.clauses.values() if clause.id in selected],
        watched={
            clause.id: clause
            for clause in suite.clauses.values()
            if clause.id not in selected and (watches_all or clause.subject == WIRE_SUBJECT)
        },
        vectors=vectors,
        profiles=profiles,
    )


def _official(suite: Suite, selectors: Sequence[str]) -> tuple[list[OfficialVector], list[Profile]]:
    """Every vector, marked by how it was selected, and the profiles that were."""
    catalogue, selected, demanded = suite.official, set[str](), set[str]()
    profiles = {each.id: each for name in selectors for each in catalogue.profiles_named(name)}
    for selector in selectors:
        named = catalogue.vectors_named(selector)
        selected.update(vector.id for vector in named)
        if not any(vector.is_playable for vector in named):
            demanded.update(vector.id for vector in named)
    selected.update(vector for profile in profiles.values() for vector in profile.vectors)
    demanded.update(each.id for each in catalogue.vectors if each.id in selected and each.is_broken)
    vectors = [
        replace(each, selected=each.id in selected, demanded=each.id in demanded)
        for each in catalogue.vectors
    ]
    return vectors, list(profiles.values())


def _cases_named(suite: Suite, selector: str) -> set[str]:
    return {
        case.id
        for vector in suite.vectors
        for case in vector.cases
        if any(matches(name, selector) for name in (vector.name, vector.id, case.family, case.id))
    }


def _nothing_matches(suite: Suite, selector: str) -> str:
    for clause in suite.clauses.values():
        if clause.subject == WIRE_SUBJECT and matches(clause.id, selector):
            return f"{clause.id} is watched in every case and cannot be selected."
        if matches(clause.id, selector):
            lacks = f"so the {suite.name} suite lacks it. See --suite."
            return f"{clause.id} binds the {clause.subject}, {lacks}"
    names = [v.name for v in suite.vectors] + [c.family for c in suite.cases] + list(suite.clauses)
    hint = (
        did_you_mean(selector, [*names, *suite.official.names])
        or f" See `{list_command(suite.name)}`."
    )
    return f'"{selector}" matches no vector, case or clause.{hint}'
