"""Both ends' judges, once for each edition that the Station may yet turn out to speak."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.suite import Sign, Suite
from stationcheck.engine.commands.edition_choice import EditionChoice, WrongEdition, by_edition
from stationcheck.engine.verdicts.breaches import breach_of
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.records import Result
from stationcheck.suites.client.overhearing.hearing import ClientHearing
from stationcheck.suites.station.overhearing.hearing import BEYOND_PROOF, StationHearing

STATION, CLIENT = ENDS = ("station", "client")

_MOST_DISPUTED = 200


@dataclass
class Judge:
    suite: Suite
    ends: Collection[str]
    disputed: dict[tuple[object, ...], Result] = field(default_factory=dict)
    """Breaches of this edition that another does not see."""
    disputed_clauses: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        suite, self.registry = self.suite, Registry(self.suite.spec)
        others = (c.id for c in suite.clauses.values() if end_of(c.id, suite) not in self.ends)
        void = {*suite.void_clauses, *BEYOND_PROOF, *others}
        self.recorder = Recorder(suite.clauses, (), void=void)
        self.station = StationHearing(self.registry, self.recorder)
        self.client = ClientHearing(self.registry, self.recorder)


def end_of(clause: str, suite: Suite) -> str:
    is_clients = suite.clauses[clause].subject == CLIENT or clause.startswith("WIRE-CLIENT-")
    return CLIENT if is_clients else STATION


class Judges:
    def __init__(self, suites: Sequence[Suite], ends: Collection[str]) -> None:
        """The first suite's edition stands in the report, unless the traffic shows another."""
        self.all = [Judge(suite, ends) for suite in suites]
        self.edition = EditionChoice.before_contact(suites[0].spec)
        if len(suites) > 1:
            reason = "the default, as the traffic shows none; a finding must hold in every edition"
            self.edition = EditionChoice(self.edition.edition, reason)
        self._signs: list[Sign] = []

    @property
    def first(self) -> Judge:
        return self.all[0]

    def narrow(self, signs: Iterable[Sign]) -> None:
        """Raises WrongEdition if no edition is left."""
        for sign in signs:
            fitting = [each for each in self.all if each.suite.spec.edition.id in sign.editions]
            if not fitting:
                raise WrongEdition(
                    f"the Station mixes editions: {by_edition([*self._signs, sign])}"
                    if self._signs
                    else f"the Station does not speak the edition {self.edition}: "
                    + by_edition([sign])
                )
            if len(fitting) < len(self.all):
                self.all, reason = fitting, f"as the Station shows {sign.what} in its {sign.where}"
                self.edition = EditionChoice(self.first.suite.spec.edition.id, reason)
                self._signs.append(sign)

    def take_breaches(self) -> list[Result]:
        """Those that are proven, whichever of the editions the Station speaks."""
        found = [judge.recorder.take_breaches() for judge in self.all]
        if len(self.all) == 1:
            settled = [*self.first.disputed.values(), *found[0]]
            self.first.disputed.clear()
            return settled
        agreed = set.intersection(*({each.clause for each in own} for own in found))
        for judge, own in zip(self.all, found, strict=True):
            for result in (each for each in own if each.clause not in agreed):
                judge.disputed_clauses.add(result.clause)
                if len(judge.disputed) < _MOST_DISPUTED:
                    judge.disputed.setdefault((result.clause, breach_of(result)), result)
        return [result for result in found[0] if result.clause in agreed]

    def times_held(self, clause: str) -> int:
        if any(clause in judge.disputed_clauses for judge in self.all):
            return 0
        return min(judge.recorder.situations[clause] for judge in self.all)

    def forget(self) -> None:
        for judge in self.all:
            judge.station.forget()
            judge.client.forget()
