"""The ways in which a case ends early without blaming the target."""

from stationcheck.engine.records import Evidence, Verdict


class Unjudged(Exception):
    verdict: Verdict

    def __init__(self, reason: str, *evidence: Evidence) -> None:
        super().__init__(reason)
        self.reason = reason
        self.evidence = evidence


class Blocked(Unjudged):
    """A hook or an operation is missing, or set-up was refused."""

    verdict = Verdict.UNTESTED


class Inconclusive(Unjudged):
    """Transport or adapter failed, or the target's answer says nothing either way."""

    verdict = Verdict.ERROR


class Unanswered(Inconclusive):
    """The target could not be reached, or did not answer in time."""
