"""Steps that several stories share."""

from stationcheck.engine.recorder import Expectation
from stationcheck.engine.scenario import each
from stationcheck.privacy.actors.people import Member, Subject
from stationcheck.privacy.terms import ACCESS, DELETE

BOTH_TYPES = each("kind", [ACCESS, DELETE])


async def without_effect(refusal: Expectation, owner: Member, subject: Subject) -> Expectation:
    """The subject is still there, and no request has come of it."""
    if not refusal:
        return refusal
    shown = await owner.send(subject.endpoints["path"])
    if not shown.ok:
        return shown.expect(False, "the subject to outlast a refusal", str(shown.code)).after(
            *refusal.evidence
        )
    listing = await owner.given_listing(subject)
    extra = owner.unasked_for(listing)
    return listing.expect(not extra, "no request to come of it", f"{len(extra)} more").after(
        *refusal.evidence
    )
