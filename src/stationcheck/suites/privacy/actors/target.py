"""A privacy service as the engine's target."""

from dataclasses import dataclass, field
from random import Random

from stationcheck.engine.adapters.calls import CheckedAdapter
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.settings import Given
from stationcheck.engine.tasks.waiting import deadline, seconds_left
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.suites.privacy.actors.audit import Audit
from stationcheck.suites.privacy.actors.case import Ledger, PrivacyCase
from stationcheck.suites.privacy.actors.residue.scan import Scanner
from stationcheck.suites.privacy.actors.workbench.browser import SharedBrowser
from stationcheck.suites.privacy.actors.workbench.settings import read_page_settings
from stationcheck.suites.privacy.actors.workbench.visits import Workbench
from stationcheck.suites.privacy.adapter import CALLS, HOOKS, Adapter
from stationcheck.suites.privacy.store_urls import StoreUrl


@dataclass(frozen=True)
class ServiceTarget:
    access: Access
    adapter: CheckedAdapter
    hooks: frozenset[str]
    scanner: Scanner
    workbench: Workbench
    _ledger: Ledger = field(default_factory=Ledger)

    @property
    def description(self) -> JsonObject:
        stores = {name: url.kind for name, url in self.scanner.stores.items()}
        return {"hooks": sorted(self.hooks), "stores": stores}

    @property
    def name(self) -> str | None:
        return None

    @property
    def side_effects(self) -> list[str]:
        return []

    @property
    def waivers(self) -> list[str]:
        return []

    def lacks(self, feature: str) -> str | None:
        if feature == "stores" and not self.scanner.stores:
            return "no --store is named"
        if feature == "logs" and not self.scanner.has_logs:
            return "no --store NAME=logs:DIR is named"
        if feature in HOOKS - self.hooks:
            return f"the adapter has no {feature} hook"
        return self.workbench.lacks(feature)

    def new_case(self, recorder: Recorder, random: Random) -> PrivacyCase:
        hooks = self.hooks - self.access.without
        return PrivacyCase(
            self.access,
            self.adapter,
            hooks,
            self.scanner,
            self.workbench,
            self._ledger,
            recorder,
            random,
        )

    async def play(self, case: Case, recorder: Recorder, random: Random) -> None:
        for feature in sorted(case.needs, reverse=True):
            if lack := self.lacks(feature):
                raise Lacking(lack, feature)
        playing, timeout = self.new_case(recorder, random), seconds_left()
        try:
            await case.scenario.play(playing, **case.arguments)
            async with deadline(timeout):
                await Audit(playing).of_the_freeze()
        finally:
            recorder.infer_unless_failed(playing.api.model.breaches)


async def open_service(spec: Spec, browser: SharedBrowser, access: Access) -> ServiceTarget:
    adapter = CheckedAdapter(access.backend, CALLS, spec, access.secrets, access.adapter_timeout)
    offered, stores = await adapter.call(Adapter.capabilities), access.options.stores
    page = access.options.page
    if access.is_reference:  # nobody else's service may say where we look
        stores = {
            name: StoreUrl.of(Given(url, name)) for name, url in offered["own_stores"].items()
        }
        page = read_page_settings({n: Given(v, n) for n, v in offered["own_workbench"].items()})
    hooks = HOOKS.intersection(map(str.lower, offered["hooks"]))
    scanner = Scanner(stores, access.adapter_timeout)
    return ServiceTarget(access, adapter, hooks, scanner, Workbench(access, adapter, browser, page))
