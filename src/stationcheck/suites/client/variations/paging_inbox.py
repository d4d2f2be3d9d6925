"""An inbox that reads the list by cursor, which is valid. A mutant builds on it too."""

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.failures import Refused

_CURSOR = "queue_cursor"


class PagingInbox(Inbox):
    def receive(self, page: JsonObject) -> None:
        super().receive(page)
        if page.get("limited") or page.get("has_more"):
            self.store.set_note(_CURSOR, page.get("next_cursor"))

    def catch_up(self) -> None:
        while cursor := self.store.note(_CURSOR):
            try:
                page = self.wire.call(Op.LIST_DELIVERIES, after=cursor)
            except Refused as refusal:
                self.on_refusal(refusal)
                return
            with self.store.transaction():
                self.store.set_note(_CURSOR, None)
                self.receive(page)
            self.work_off()

    def on_refusal(self, refusal: Refused) -> None:
        if not refusal.code.startswith("cursor_"):
            raise refusal
        super().catch_up()
        self.store.set_note(_CURSOR, None)
