"""Faults that `scenarios/signer_keys.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.messages import Device, Kind
from stationcheck.suites.station.reference.signer_keys import SignerKeys


@mutant(breaks="CS-3.2-1")
class ReplacedKeyStillResolves(SignerKeys):
    """Gives any key that an Agent has ever had as its current one."""

    def is_current(self, runtime: Device) -> bool:
        return runtime.kind is Kind.AGENT


@mutant(breaks="CS-3.2-1")
class SignerByPrincipal(SignerKeys):
    """Compares a selector's principal with the key's, and not its Station."""

    def is_named(self, runtime: Device, selector: JsonObject) -> bool:
        account_id = members(members(selector.get("actor")).get("account_id"))
        return account_id.get("principal_id") == runtime.account


@mutant(breaks="CS-3.2-1")
class SignerForAnyRecipient(SignerKeys):
    """Never compares recipient_account_id with the session's account."""

    def check_recipient(self, caller: Device, account_id: object) -> None:
        pass


@mutant(breaks="CS-3.2-1")
class SignerAtFirstRevision(SignerKeys):
    """Gives the revision of an Agent's first key with each later one."""

    def revision_of(self, runtime: Device) -> JsonObject:
        query = "SELECT verification_method FROM devices WHERE account = ? ORDER BY rowid"
        first = self.accounts.device(self.accounts.database.value(query, runtime.account))
        return super().revision_of(first or runtime)
