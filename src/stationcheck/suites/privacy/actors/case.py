"""What a scenario is handed: new families and subjects, the hooks, the scanner and the recorder."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from random import Random

from stationcheck.engine.adapters.calls import CheckedAdapter
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy import adapter
from stationcheck.suites.privacy.actors.facts import Facts
from stationcheck.suites.privacy.actors.model import Elder
from stationcheck.suites.privacy.actors.monitors import NAME, Monitors
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.ownership import ensure_ours
from stationcheck.suites.privacy.actors.people import Api, Family, Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet, DigestSet
from stationcheck.suites.privacy.actors.residue.scan import Find, Scanner
from stationcheck.suites.privacy.actors.workbench.visits import Workbench
from stationcheck.suites.privacy.terms import ACCESS, CATEGORIES

IN_DATABASE = (
    *("profile", "facts", "device_bindings", "transcripts", "summaries", "stories", "memories"),
    *("snapshots", "callbacks"),
)
TEXTS = (*IN_DATABASE, "exports", "recordings", "call_leases", "presence_keys")
# More than one of each, so that a service which handles only the first is found out.
EVERYTHING = dict.fromkeys((*TEXTS, "consents", "conversations"), 3) | {"profile": 1}

_ROLES = {"owner": "the owner", "admin": "an admin", "editor": "an editor", "viewer": "a viewer"}
_ADAPTER = "the adapter"


@dataclass(frozen=True)
class Ledger:
    """The ids that the cases of one run share."""

    subjects: set[str] = field(default_factory=set)
    completed_accesses: set[str] = field(default_factory=set)


class PrivacyCase:
    def __init__(
        self,
        access: Access,
        checked: CheckedAdapter,
        hooks: frozenset[str],
        scanner: Scanner,
        workbench: Workbench,
        ledger: Ledger,
        recorder: Recorder,
        random: Random,
    ) -> None:
        """`hooks` are those that the adapter has, and the run does not leave out."""
        self.hook, self.hooks, self.random = checked.call, hooks, random
        self.has_stores = bool(scanner.stores) and "stores" not in access.without
        self.families: dict[str, Family] = {}
        self._recorder, self.workbench = recorder, workbench
        self._scanner, self._made, self.read_logs = scanner, ledger.subjects, scanner.read_logs
        self._strangers: dict[str, Member] = {}
        self.check, self.require, self.watch = recorder.check, recorder.require, recorder.watch
        self.not_applicable = recorder.not_applicable
        self.canary_set = CanarySet()
        monitors = Monitors(recorder, self.canary_set)
        self.api = Api(
            access.http, access.url, access.options.names, monitors, ledger.completed_accesses
        )

    async def family(self, in_tenant_of: Family | None = None) -> Family:
        tenant = {"tenant_id": in_tenant_of.tenant_id} if in_tenant_of else {}
        made = await self.hook(adapter.Adapter.create_family, **tenant)
        owner, admin, editor, viewer = (
            Member(self.api, made[role]["token"], name) for role, name in _ROLES.items()
        )
        invalid = {
            n: Member(self.api, m["token"], "nobody")
            for n, m in made.get("invalid_tokens", {}).items()
        }
        for role in _ROLES:
            self.api.model.enrol(made[role]["token"], made["family_id"], role)
        family = Family(made["family_id"], made["tenant_id"], owner, admin, editor, viewer, invalid)
        self.families[family.id] = family
        return family

    async def subject(
        self, family: Family, namesake: Subject | None = None, /, **numbers: int
    ) -> Subject:
        """With a profile, and so many records of each other kind."""
        numbers = dict.fromkeys(EVERYTHING, 0) | {"profile": 1} | numbers
        canaries = {
            kind: [self.canary_set.new(kind) for _ in range(numbers[kind])] for kind in TEXTS
        }
        named = namesake.canaries[0] if namesake else self.canary_set.new(NAME)
        name = f"Elder {named.word} 奶奶"
        made = await self.hook(
            adapter.Adapter.create_subject,
            family_id=family.id,
            display_name=name,
            consents=numbers["consents"],
            conversations=numbers["conversations"],
            texts={kind: [canary.text for canary in own] for kind, own in canaries.items()},
        )
        await self._ensure_ours(family, made, named.word)
        counts = {category: numbers[category] for category in CATEGORIES} | made.get("counts", {})
        every = [named, *(canary for own in canaries.values() for canary in own)]
        subject = Subject(made["subject_id"], name, every, counts, made)
        self.api.model.elders[subject.id] = Elder(subject, family.id)
        alike = f", a namesake of {namesake.id}" if namesake else ""
        narrate(_ADAPTER, f"seeds subject {subject.id}{alike}, in family {family.id}")
        return subject

    async def _ensure_ours(self, family: Family, made: JsonObject, word: str) -> None:
        async def stranger() -> Member:
            if family.tenant_id not in self._strangers:
                self._strangers[family.tenant_id] = (await self.family(family)).owner
            return self._strangers[family.tenant_id]

        subject_id = made["subject_id"]
        if subject_id in self._made:
            raise Inconclusive("adapter call create_subject gave the same subject_id twice")
        await ensure_ours(family.owner, stranger, subject_id, made["path"], word)
        self._made.add(subject_id)

    async def alone(self, **numbers: int) -> tuple[Member, Subject]:
        """A new family's owner, and its one subject."""
        family = await self.family()
        return family.owner, await self.subject(family, **numbers)

    async def given_categories_count(self, family: Family) -> None:
        """A service that shows no sign of reading the member may know it by another name."""
        owner, subject = family.owner, await self.subject(family)
        if (await owner.post(order(ACCESS, subject, categories={"not": "a list"}))).ok:
            result = await owner.given_completed(order(ACCESS, subject, categories=["stories"]))
            if len(result.counts) > 1:
                raise Blocked(
                    "the service takes no notice of the categories in a request; "
                    "say where they belong with --member categories=PATH",
                    result.exchange,
                )
        self.api.model.reads_categories = True

    async def set_call(self, subject: Subject, state: str) -> None:
        what = "ends the call" if state == "ENDED" else f"sets a call to {state}"
        narrate(_ADAPTER, f"{what} for subject {subject.id}")
        await self.hook(adapter.Adapter.set_call, subject_id=subject.id, state=state)
        self.api.model.elders[subject.id].call = state

    async def refer_outside(self, subject: Subject) -> None:
        narrate(_ADAPTER, f"refers a memory of subject {subject.id} to an index without deletion")
        await self.hook(adapter.Adapter.add_provider_reference, subject_id=subject.id)
        self.api.model.elders[subject.id].has_reference = True

    def end_at_breach(self) -> None:
        for clause, _ in self.api.model.breaches:
            self._recorder.end(clause)

    async def inspect(self, subject: Subject, request_id: str, *after: Reply) -> Facts:
        """`after` is what the facts are judged by, for the evidence."""
        told = await self.hook(
            adapter.Adapter.inspect, subject_id=subject.id, request_id=request_id
        )
        return Facts(told, subject.id, tuple(reply.exchange for reply in after))

    async def scan(self) -> set[Find]:
        return await self._search(self.canary_set, "the case's texts")

    async def scan_for_digests(self, subject: Subject) -> set[Find]:
        digests = DigestSet(subject.canaries, self.canary_set.made_at)
        return await self._search(digests, "the digests of a subject's texts")

    async def _search(self, sought: CanarySet | DigestSet, what: str) -> set[Find]:
        narrate("the runner", f"searches the stores for {what}")
        return await self._scanner.scan(sought)

    @asynccontextmanager
    async def worker_paused(self) -> AsyncIterator[None]:
        try:
            narrate(_ADAPTER, "pauses the worker")
            await self.hook(adapter.Adapter.set_paused, paused=True)
            yield
        finally:
            narrate(_ADAPTER, "lets the worker go on")
            await self.hook(adapter.Adapter.set_paused, paused=False)

    @asynccontextmanager
    async def outage(self, subject: Subject) -> AsyncIterator[None]:
        try:
            narrate(_ADAPTER, f"begins an outage: no recording of {subject.id} can be deleted")
            await self.hook(adapter.Adapter.set_outage, subject_id=subject.id, failing=True)
            self.api.model.set_outage(subject, failing=True)
            yield
        finally:
            self.api.model.set_outage(subject, failing=False)
            narrate(_ADAPTER, f"ends the outage for {subject.id}")
            await self.hook(adapter.Adapter.set_outage, subject_id=subject.id, failing=False)
