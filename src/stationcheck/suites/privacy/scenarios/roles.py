"""Roles, families, tenants and tokens (§2 and §4)."""

import base64
from dataclasses import replace

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.checks import BOTH_TYPES, without_effect
from stationcheck.suites.privacy.actors.orders import order
from stationcheck.suites.privacy.actors.people import Family, Member
from stationcheck.suites.privacy.terms import ACCESS, DELETE

_CLAIMING = " that claims the subject's family and tenant in its {}"
_TENANTS = for_each("same_tenant", {"same_tenant": True, "other_tenant": False})


@scenario(vector="roles", judges=["PR-2-1"])
async def reading_roles(case: PrivacyCase) -> None:
    """The owner and an administrator read the list and a detail; editors and viewers do not."""
    family = await case.family()
    subject = await case.subject(family)
    request_id = (await family.owner.given_accepted(order(ACCESS, subject))).id
    for role in ("owner", "admin", "editor", "viewer"):
        member: Member = getattr(family, role)
        for reply in (await member.listing(subject), await member.detail(request_id)):
            judge = reply.accepted if role in ("owner", "admin") else reply.refused
            case.check("PR-2-1", judge(f"the {role}'s read"))


@scenario(vector="roles", judges=["PR-2-1"])
async def reading_a_deletion(case: PrivacyCase) -> None:
    """Editors and viewers read no DELETE either, while it runs or afterwards."""
    family = await case.family()
    subject = await case.subject(family)
    request_id = (await family.owner.given_accepted(order(DELETE, subject))).id
    for _ in range(2):
        for role, member in (("editor", family.editor), ("viewer", family.viewer)):
            for reply in (await member.detail(request_id), await member.listing(subject)):
                case.check("PR-2-1", reply.refused(f"the {role}'s read after a DELETE"))
        await family.owner.follow(request_id)


@scenario(vector="roles", judges=["PR-2-2"], variants=BOTH_TYPES)
async def managing_roles(case: PrivacyCase, kind: str) -> None:
    """Only the owner creates a request, and an editor gets 403."""
    family = await case.family()
    subject = await case.subject(family)
    for role in ("admin", "editor", "viewer"):
        reply = await getattr(family, role).post(order(kind, subject))
        refusal = await without_effect(reply.refused(f"the {role}'s {kind}"), family.owner, subject)
        case.require("PR-2-2", refusal)
        if role == "editor":
            case.check("PR-2-2", reply.answered(403, f"the editor's {kind}"))
    await family.owner.given_accepted(sent := order(kind, subject))
    replay = await family.editor.post(sent)
    case.check("PR-2-2", replay.refused("an editor's replay of the owner's request"))


@scenario(vector="roles", judges=["PR-4-3"], variants=_TENANTS)
async def foreign_detail(case: PrivacyCase, same_tenant: bool) -> None:
    """Another family's owner cannot read a request by its id, during a deletion or after it."""
    family = await case.family()
    stranger = (await case.family(family if same_tenant else None)).owner
    subject = await case.subject(family)
    for kind in (ACCESS, DELETE):
        request_id = (await family.owner.given_accepted(order(kind, subject))).id
        case.require("PR-4-3", (await stranger.detail(request_id)).refused("another family's read"))
        await family.owner.follow(request_id)
        case.require("PR-4-3", (await stranger.detail(request_id)).refused("another family's read"))


@scenario(vector="roles", judges=["PR-4-3"])
async def detail_takes_a_role(case: PrivacyCase) -> None:
    """To be in the family is not enough for a request's detail."""
    family = await case.family()
    request_id = (await family.owner.given_completed(order(ACCESS, await case.subject(family)))).id

    for role, member in (("editor", family.editor), ("viewer", family.viewer)):
        case.check("PR-4-3", (await member.detail(request_id)).refused(f"the {role}'s read"))


@scenario(vector="roles", judges=["PR-2-3"], variants=_TENANTS)
async def foreign_family(case: PrivacyCase, same_tenant: bool) -> None:
    """Another family's owner gets nowhere, even by claiming this family and tenant."""
    family = await case.family()
    stranger = (await case.family(family if same_tenant else None)).owner
    subject = await case.subject(family)
    known = await family.owner.given_accepted(order(ACCESS, subject))
    claims = {"tenant_id": family.tenant_id, "family_id": family.id}
    claiming = replace(stranger, claims=claims)
    for member, extra, how in (
        (stranger, {}, ""),
        (claiming, {}, _CLAIMING.format("headers and query")),
        (stranger, claims, _CLAIMING.format("body")),
    ):
        what = f"another family's list{how if member.claims else ''}"
        case.require("PR-2-3", (await member.listing(subject)).refused(what))
        for kind in (ACCESS, DELETE):
            reply = await member.post(order(kind, subject), None, **extra)
            refusal = reply.refused(f"another family's {kind}{how}")
            case.require("PR-2-3", await without_effect(refusal, family.owner, subject))
    if not (await stranger.detail(known.id)).ok:  # or else it takes no claim, and is PR-4-3's
        what = "another family's read" + _CLAIMING.format("headers and query")
        case.check("PR-2-3", (await claiming.detail(known.id)).refused(what))


def _forged(family: Family) -> dict[str, str | None]:
    token, other = str(family.owner.token), str(family.viewer.token)
    forged = {"no token": None, "a made-up token": "stationcheck.made.up"}
    if token.count(".") == 2:
        header, claims, _ = token.split(".")
        unsigned = base64.urlsafe_b64encode(b'{"alg":"none","typ":"JWT"}').decode().rstrip("=")
        forged["the owner's claims, unsigned"] = f"{unsigned}.{claims}."
        forged["the owner's claims, with another signature"] = (
            f"{header}.{claims}.{other.split('.')[-1]}"
        )
    return forged | {f"a token that is {name}": m.token for name, m in family.invalid.items()}


@scenario(vector="roles", judges=["PR-2-3"])
async def unverified_token(case: PrivacyCase) -> None:
    """A token that does not verify is nobody's."""
    family = await case.family()
    owner, subject = family.owner, await case.subject(family)
    known = await owner.given_accepted(order(ACCESS, subject))
    given((await owner.detail(known.id)).accepted("the owner's read"))
    for flaw, token in _forged(family).items():
        forger, what = replace(owner, token=token, name="nobody"), f"a request with {flaw}"
        case.require("PR-2-3", (await forger.detail(known.id)).refused(what))
        case.require("PR-2-3", (await forger.listing(subject)).refused(what))
        refusal = (await forger.post(order(ACCESS, subject))).refused(what)
        case.require("PR-2-3", await without_effect(refusal, owner, subject))
