"""Whether the product's ordinary endpoints show a subject."""

from collections.abc import Iterable
from itertools import product

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import pointer, show_json
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.people import Family, Member
from stationcheck.suites.privacy.actors.places import narrowest
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import DELETE


def shows(case: PrivacyCase, reply: Reply, subject: Subject) -> bool:
    return reply.ok and _tells_of(case, reply.response.json, subject)


def _tells_of(case: PrivacyCase, value: object, subject: Subject) -> bool:
    text = show_json(value)
    found = case.canary_set.found_in(text.encode())
    return show_json(subject.id) in text or not found.isdisjoint(subject.canaries)


def paths_of(subject: Subject) -> list[str]:
    return [subject.endpoints["path"], *subject.endpoints.get("other_paths", ())]


async def start_export(owner: Member, subject: Subject) -> Reply:
    export = subject.endpoints["export"]
    return await owner.send(export["path"], export.get("body", {}), order(DELETE, subject).key)


async def is_frozen(
    case: PrivacyCase, family: Family, subject: Subject, readers: Iterable[Member] = ()
) -> Expectation:
    """To these readers, or else to all the family."""
    for member, path in product(readers or family.members, paths_of(subject)):
        if shows(case, reply := await member.send(path), subject):
            shown = narrowest(reply.response.json, lambda part: _tells_of(case, part, subject))
            expected = "no sign of a subject whose DELETE was accepted"
            return reply.expect(False, expected, "its id or one of its texts", pointer(shown))
    if "export" not in subject.endpoints:
        return Expectation(True, "", "")
    return (await start_export(family.owner, subject)).refused(
        "a new export of a subject whose DELETE was accepted"
    )
