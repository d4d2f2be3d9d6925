"""The ways in which a case ends early without blaming the target."""

from stationcheck.engine.verdicts.records import Evidence, Verdict


class Unjudged(Exception):
    verdict: Verdict
    without: str | None = None

    def __init__(self, reason: str, *evidence: Evidence) -> None:
        super().__init__(reason)
        self.reason = reason
        self.evidence = evidence


class Blocked(Unjudged):
    """A hook or an operation is missing, or set-up was refused."""

    verdict = Verdict.UNTESTED


class Lacking(Blocked):
    """The target or its adapter lacks a feature, which --without can leave out."""

    def __init__(self, what: str, feature: str, *evidence: Evidence) -> None:
        super().__init__(f"{what}; add it, or run --without {feature}", *evidence)
        self.without = feature


class Inconclusive(Unjudged):
    """Transport or adapter failed, or the target's answer says nothing either way."""

    verdict = Verdict.ERROR


class Unanswered(Inconclusive):
    """The target could not be reached, or did not answer in time."""
