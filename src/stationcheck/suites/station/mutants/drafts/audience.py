"""Faults that `scenarios/drafts/audience.py` must catch."""

import asyncio
from dataclasses import replace

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.messages import Device, Kind, Request
from stationcheck.suites.station.reference.stream.paging import Place
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


@mutant(breaks="CS-3.3-16", also=["CS-11-1"])
class OpenPollKeepsAuthority(Subscriptions):
    """Keeps news of its revocation from a device's open poll, but not the news after that."""

    def obstacle(self, reader: Device, place: Place) -> str | None:
        ending = super().obstacle(reader, place)
        if ending != "unauthorized":
            return ending
        place.positions[Channel.DEVICE_LISTS] = self.pager.changes.head()
        return None


@mutant(breaks="CS-3.3-16", also=["CS-15-10"])
class RevocationWaitsForCache(Accounts):
    """Lets a revoked device go on until its cached grant check runs out, two minutes later."""

    def revoke(self, device: Device) -> None:
        if device.kind is Kind.HUMAN:
            asyncio.get_running_loop().call_later(120, super().revoke, device)
        else:
            super().revoke(device)


@mutant(breaks="CS-3.3-17")
class MembersSeeTerminalIntents(Intents):
    """Shows the target Realm's members an intent once it has no ciphertext left."""

    def show(self, controller: str, key: str, value: JsonObject) -> None:
        super().show(controller, key, value)
        query = (
            "SELECT DISTINCT account FROM members JOIN streams USING (stream)"
            " WHERE realm_id = ? AND account != ?"
        )
        members = self.database.execute(query, (value["target"].get("realm_id"), controller))
        if value["state"] != "available":
            for (member,) in members.fetchall():
                super().show(member, key, value)


def _as_device_of(part: Subscriptions, account: str, request: Request) -> Request:
    device = next(iter(part.accounts.active_devices(account).values()))
    return replace(request, caller=device)


@mutant(breaks="CS-10.0-4", also=["CS-3.3-17"])
class AgentGetsControllersStream(Subscriptions):
    """Resolves an Agent's session to its controller's account."""

    def open(self, request: Request) -> Subscription:
        controller = request.caller.controller
        return super().open(_as_device_of(self, controller, request) if controller else request)


@mutant(breaks="CS-3.3-18")
class PeerMayRelayCursor(Subscriptions):
    """Lets a trusted peer resume a cursor on behalf of its account."""

    def open(self, request: Request) -> Subscription:
        if request.caller.kind is Kind.PEER and "after" in request.query:
            owner = self.cursors.verify(request.query["after"])["for"]["account"]
            request = _as_device_of(self, owner, request)
        return super().open(request)


@mutant(breaks="CS-3.3-17")
class ControllerFoundByPrincipal(Accounts):
    """Looks an AccountId up by its principal alone."""

    def find(self, account_id: JsonObject) -> str | None:
        return super().find(self.account_id(account_id["principal_id"]))


@mutant(breaks="CS-3.3-17", also=["AD-1-2", "CS-3.3-3"])
class IntentsForEverySubscriber(Intents):
    """Also shows each intent to other accounts, by a query that lacks its condition."""

    def show(self, controller: str, key: str, value: JsonObject) -> None:
        super().show(controller, key, value)
        query = "SELECT account FROM accounts WHERE account != ? ORDER BY rowid DESC LIMIT 20"
        for (account,) in self.database.execute(query, (controller,)).fetchall():
            super().show(account, key, value)
