"""Whether the product's ordinary endpoints show a subject."""

from collections.abc import Iterable
from itertools import product

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.people import Family, Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import DELETE


def shows(case: PrivacyCase, reply: Reply, subject: Subject) -> bool:
    body = show_json(reply.response.json)
    found = case.canary_set.found_in(body.encode())
    return reply.ok and (show_json(subject.id) in body or not found.isdisjoint(subject.canaries))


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
            return reply.expect(False, "the subject to be gone from this endpoint", "it is shown")
    if "export" not in subject.endpoints:
        return Expectation(True, "", "")
    return (await start_export(family.owner, subject)).refused("a new export")
