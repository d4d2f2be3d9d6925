"""Which edition a run judges by, given what its target shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from stationcheck.engine.authoring.suite import Access, Sign, Suite
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import BASE, editions


class WrongEdition(Inconclusive):
    """No edition fits the target, or not the one that was given."""


@dataclass(frozen=True)
class EditionChoice:
    edition: str
    reason: str
    """It follows the edition's id in a sentence."""

    @classmethod
    def before_contact(cls, spec: Spec) -> Self:
        given_by = spec.edition_given_by
        return cls(spec.edition.id, f"chosen by {given_by}" if given_by else "the default")

    def __str__(self) -> str:
        return f"{self.edition}, {self.reason}"


def asks_the_target(suite: Suite, *, is_reference: bool) -> bool:
    return suite.judges_a_server and bool(suite.server.read_signs) and not is_reference


async def choose_edition(suite: Suite, access: Access, timeout: float) -> EditionChoice:
    """Raises WrongEdition if the target mixes editions, or speaks another than was given."""
    assert suite.server.read_signs
    async with deadline(timeout):
        signs = await suite.server.read_signs(access)
    given, noun = EditionChoice.before_contact(suite.spec), suite.target_noun
    is_given, shown = bool(suite.spec.edition_given_by), _fitting(signs)
    spoken = _fitting([sign for sign in signs if not sign.is_only_a_claim])
    if not spoken or not (is_given or shown):
        remedy = (
            f" If only its {next(sign.where for sign in signs if sign.is_only_a_claim)} is out "
            f"of step, give --edition {spoken[-1]}."
            if spoken
            else ""
        )
        raise WrongEdition(f"the {noun} mixes editions: {by_edition(signs)}.{remedy}")
    if is_given and given.edition not in spoken:
        raise WrongEdition(
            f"the {noun} does not speak the edition {given}: {by_edition(signs)}. "
            f"Give --edition {spoken[-1]}"
            + (", and no --spec of another edition." if suite.spec.overlay else ".")
        )
    if is_given:
        return given
    if not signs:
        return EditionChoice(BASE.id, f"the default, as the {noun} shows no sign of any")
    unconfirmed = "; no second sign could be read" if len(signs) == 1 else ""
    return EditionChoice(shown[-1], f"as the {noun} shows {_listed(signs)}{unconfirmed}")


def _fitting(signs: Sequence[Sign]) -> list[str]:
    return [name for name in editions() if all(name in sign.editions for sign in signs)]


def _listed(signs: Sequence[Sign]) -> str:
    return ", ".join(f"{sign.what} in its {sign.where}" for sign in signs)


def by_edition(signs: Sequence[Sign]) -> str:
    kinds = dict.fromkeys(sign.editions for sign in signs)
    return "; but ".join(
        f"it has {_listed([sign for sign in signs if sign.editions == kind])}, "
        f"as {' or '.join(kind)} does"
        for kind in kinds
    )
