"""Asks a Station for an Agent's current key, and reads the answer."""

from dataclasses import dataclass
from http import HTTPStatus

from stationcheck.arkret import signer_query
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.engine.http.responses import Response
from stationcheck.engine.verdicts.endings import Blocked, Lacking
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, JsonPath, elements, members, pointer
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.model.replies import problem_code

FEATURE = "signer_keys"

_NOT_OFFERED = (
    HTTPStatus.FORBIDDEN,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.METHOD_NOT_ALLOWED,
    HTTPStatus.NOT_IMPLEMENTED,
)


@dataclass(frozen=True)
class KeyAnswer:
    """`key` is the first that it has: most queries have one selector."""

    asked: JsonObject
    response: Response
    list_name: str

    @property
    def status(self) -> int:
        return self.response.exchange.status

    @property
    def body(self) -> JsonObject:
        return members(self.response.json) if self.status < 300 else {}

    @property
    def results(self) -> list[JsonObject]:
        return list(map(members, elements(self.body.get(self.list_name))))

    @property
    def key(self) -> JsonObject:
        return next((members(each["key"]) for each in self.results if each.get("key")), {})

    def expect(self, held: object, expected: str, actual: str, at: JsonPath) -> Expectation:
        evidence = (self.response.exchange,)
        return Expectation(
            bool(held), expected, actual, evidence, pointer(at), whole=self.response.json
        )

    def of_key(self, held: object, expected: str, actual: str, *path: str) -> Expectation:
        index = next((at for at, each in enumerate(self.results) if each.get("key")), 0)
        return self.expect(held, expected, actual, (self.list_name, index, "key", *path))

    def has_no_key(self, whose: str) -> Expectation:
        """A refusal of the whole request will do, but an outage shows nothing."""
        self._given_answered()
        return self.of_key(not self.key, f"no key for {whose}", "a key")

    def has_no_key_but(self, member: str, due: list[tuple[JsonObject, str]]) -> Expectation:
        """`due` has each sound selector with its key. They may come in any order, or not at all."""
        self._given_answered()
        wrong = [
            at
            for at, each in enumerate(self.results)
            if (key := members(each.get("key")))
            and (each.get("selector"), key.get(member)) not in due
        ]
        expected = "each key under its own Agent's selector alone"
        at: JsonPath = (self.list_name, *wrong[:1])
        return self.expect(not wrong, expected, "a key under another selector", at)

    def _given_answered(self) -> None:
        if self.status >= 500 or self.status == HTTPStatus.UNAUTHORIZED:
            raise self._unserved()

    def given_offered(self) -> None:
        """Of a case's first query, which is flawless. An adapter of an earlier release may give
        sessions that cannot make it, or Agents whose keys it cannot find.
        """
        is_unknown = problem_code(self.response.json) == "unsupported_operation_version"
        if is_unknown or self.status in _NOT_OFFERED:
            what = f"the Station does not offer {signer_query.OPERATION} (it gives {self.status})"
            raise Lacking(what, FEATURE, self.response.exchange)
        if self.results and not self.key:
            what = "the Station resolves no key for an active Agent of the Realm"
            raise Lacking(what, FEATURE, self.response.exchange)

    def given_resolved(self) -> None:
        """A Station that cannot reach its material may always say `unavailable`."""
        if self.status >= 300:
            raise self._unserved()
        if not self.key:
            reason = f"set-up: `{self.list_name}` has no key for an active Agent of the Realm"
            raise Blocked(reason, self.response.exchange)

    def _unserved(self) -> Blocked:
        reason = f"set-up: the Station answers {signer_query.OPERATION} with {self.status}"
        return Blocked(reason, self.response.exchange)


async def ask_for_key(
    reader: Device, realm_id: str, *selectors: JsonObject, recipient: Device | None = None
) -> KeyAnswer:
    asked = {
        "request_id": new_id("request"),
        "realm_id": realm_id,
        "recipient_account_id": (recipient or reader).account.id,
        "queries": list(selectors),
    }
    response = await reader.wire.link.send_unregistered(
        f"POST {signer_query.PATH}", signer_query.OPERATION, encode(asked), reader.session
    )
    return KeyAnswer(asked, response, signer_query.results_member(reader.wire.edition))
