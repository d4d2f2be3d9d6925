"""What is known of each subject and request of a case. Every answer about one is held to it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.orders import Order, Subject
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import (
    ACCESS,
    CATEGORIES,
    COMPLETED,
    DELETE,
    DONE,
    FAILED,
    LIVE_CALL_STATES,
    SUBSYSTEMS,
)

Findings = Iterator[tuple[str, Expectation]]

_READERS = ("owner", "admin")
_ONE_PAGE = 10  # a longer list may come in pages, of which the text says nothing


@dataclass(eq=False)
class Elder:
    subject: Subject
    family_id: str
    requests: list["Request"] = field(default_factory=list)
    call: str | None = None
    has_outage: bool = False
    has_reference: bool = False
    deletions_under_way: int = 0
    """DELETEs that have been sent, and have had no answer."""

    @property
    def deletion(self) -> "Request | None":
        return next((each for each in self.requests if each.kind == DELETE), None)

    @property
    def is_living(self) -> bool:
        return not self.deletion and not self.deletions_under_way


@dataclass(eq=False)
class Request:
    id: str
    order: Order
    elder: Elder
    accepted: Reply
    is_doomed: bool
    """It was accepted with a reference that nothing can delete."""
    is_held_up: bool
    """Its subject's outage has lasted since it was accepted."""
    completed: Reply | None = None

    @property
    def kind(self) -> str:
        return str(self.order.members["type"])


@dataclass(frozen=True)
class Posting:
    token: str | None
    order: Order
    earlier: Request | None
    """The request that held its key when it was sent."""


class Model:
    def __init__(self) -> None:
        self.elders: dict[str, Elder] = {}
        self.requests: dict[str, Request] = {}
        self.breaches: list[tuple[str, Expectation]] = []
        self.reads_categories = False
        """The service has been seen to take notice of them, where we put them."""
        self._roles: dict[str | None, tuple[str, str]] = {}
        self._by_key: dict[tuple[str | None, str | None], Request] = {}

    def enrol(self, token: str, family_id: str, role: str) -> None:
        self._roles[token] = (family_id, role)

    def set_outage(self, subject: Subject, *, failing: bool) -> None:
        (elder := self.elders[subject.id]).has_outage = failing
        for request in elder.requests:
            request.is_held_up &= failing

    def note(self, findings: Iterable[tuple[str, Expectation]]) -> None:
        """Where an answer lacks a member, whoever needs that will say so."""
        with suppress(Blocked):
            self.breaches.extend(each for each in findings if not each[1])

    def posting(self, token: str | None, sent: Order) -> Posting:
        self.elders[sent.subject.id].deletions_under_way += sent.members["type"] == DELETE
        return Posting(token, sent, self._by_key.get((token, sent.key)))

    def posted(self, posting: Posting, reply: Reply) -> None:
        sent = posting.order
        self.note(self._accepted(posting, reply) if reply.ok else self._refused(posting, reply))
        self.elders[sent.subject.id].deletions_under_way -= sent.members["type"] == DELETE

    def detailed(self, token: str | None, request_id: str, reply: Reply) -> None:
        if request := self.requests.get(request_id):
            self.note(self._detail(token, request, reply))

    def listed(self, token: str | None, subject: Subject, reply: Reply, due: set[str]) -> None:
        """`due` has the requests that were known when the list was asked for."""
        self.note(self._list(token, self.elders[subject.id], reply, due))

    def _role(self, token: str | None, elder: Elder) -> str | None:
        family_id, role = self._roles.get(token, (None, None))
        return role if family_id == elder.family_id else None

    def _accepted(self, posting: Posting, reply: Reply) -> Findings:
        sent, elder = posting.order, self.elders[posting.order.subject.id]
        role, holder = self._role(posting.token, elder), self._by_key.get((posting.token, sent.key))
        if role != "owner":
            yield "PR-2-2" if role else "PR-2-3", reply.refused("a request by any but the owner")
        if holder and holder.order != sent:
            yield (
                "PR-2-6",
                reply.refused("another body under a key").after(holder.accepted.exchange),
            )
        elif holder:
            clause = _if_not_replayed(holder) if posting.earlier else "PR-5-1"
            same = reply.expect(reply.id == holder.id, "the request that holds the key", "another")
            yield clause, same.after(holder.accepted.exchange)
            if posting.earlier:
                yield clause, reply.answered(200, "a replay").after(holder.accepted.exchange)
        elif other := self.requests.get(reply.id):
            # What becomes of a second DELETE under a new key is not said.
            if not (other is elder.deletion and sent.members["type"] == DELETE):
                again = reply.expect(False, "a new request under a new key", "an earlier one")
                yield "PR-5-1", again.after(other.accepted.exchange)
        elif sent.members["type"] == DELETE and not elder.deletion:
            if elder.call in LIVE_CALL_STATES:
                yield "PR-2-12", reply.refused("a DELETE during a call")
            if sent.members.get("confirmation") != sent.subject.name:
                yield "PR-2-11", reply.refused("a DELETE without the subject's name")
        if reply.id not in self.requests:
            has_recordings = any(each.kind == "recordings" for each in sent.subject.canaries)
            is_held_up = elder.has_outage and has_recordings
            request = Request(reply.id, sent, elder, reply, elder.has_reference, is_held_up)
            self.requests[request.id] = request
            self._by_key.setdefault((posting.token, sent.key), request)
            elder.requests.append(request)

    def _refused(self, posting: Posting, reply: Reply) -> Findings:
        """Of a frozen subject's requests, only its DELETE is promised a replay."""
        earlier = posting.earlier
        is_promised = earlier and (earlier.elder.is_living or earlier is earlier.elder.deletion)
        if earlier and is_promised and earlier.order == posting.order:
            replay = reply.answered(200, "a replay").after(earlier.accepted.exchange)
            yield _if_not_replayed(earlier), replay

    def _detail(self, token: str | None, request: Request, reply: Reply) -> Findings:
        elder, role = request.elder, self._role(token, request.elder)
        if role not in _READERS:
            yield "PR-2-1" if role else "PR-4-3", reply.refused("a read without privacy.read")
        elif not reply.ok and (elder.is_living or request is elder.deletion):
            clause = "PR-2-1" if elder.is_living else "PR-2-15"
            yield clause, reply.accepted(f"the {role}'s read")
        if not reply.ok:
            return
        yield (
            "PR-4-3",
            reply.expect(reply.id == request.id, "the request that was named", "another"),
        )
        if request.completed and reply.status != COMPLETED:
            clause = "PR-3-2" if request.kind == ACCESS else "PR-3.1-3"
            back = reply.expect(False, "a completed request to stay so", reply.status)
            yield clause, back.after(request.completed.exchange)
        if request.kind == ACCESS and reply.status == COMPLETED:
            earlier, request.completed = request.completed, request.completed or reply
            yield from self._judge_counts(request, reply, earlier)
        elif request is elder.deletion:
            request.completed = request.completed or (reply if reply.status == COMPLETED else None)
            yield from _judge_subtasks(request, reply)

    def _judge_counts(self, request: Request, reply: Reply, earlier: Reply | None) -> Findings:
        elder, counts = request.elder, reply.counts
        if earlier and elder.is_living:
            same = reply.expect(counts == earlier.counts, "the counts as before", "others")
            yield "PR-3-4", same.after(earlier.exchange)
        elif elder.is_living:
            # A test call may have been counted, or may have come too late.
            seeded = {n: v for n, v in elder.subject.counts.items() if n in counts}
            if elder.call and counts.get("conversations") == seeded.get("conversations", 0) + 1:
                seeded["conversations"] += 1
            is_true = seeded.items() <= counts.items()
            yield (
                "PR-3-4",
                reply.expect(is_true, f"the counts {show_json(seeded)}", show_json(counts)),
            )
        named = request.order.members.get("categories")
        if self.reads_categories and elder.is_living:
            is_exact = counts.keys() == {*(named or CATEGORIES)}
            expected = "exactly the categories of the request"
            yield "PR-6-1" if named else "PR-4-5", reply.expect(is_exact, expected, "others")

    def _list(self, token: str | None, elder: Elder, reply: Reply, due: set[str]) -> Findings:
        role = self._role(token, elder)
        if role not in _READERS:
            yield "PR-2-1" if role else "PR-2-3", reply.refused("a list without privacy.read")
        elif elder.is_living:
            yield "PR-2-1", reply.accepted(f"the {role}'s list")
        if not reply.ok or role not in _READERS:
            return
        known = [self.requests[each] for each in reply.listed & self.requests.keys()]
        is_own = all(each.elder is elder for each in known)
        yield "PR-4-2", reply.expect(is_own, "no other subject's request in the list", "one")
        if not elder.is_living:
            return
        is_whole = due <= reply.listed or len(elder.requests) > _ONE_PAGE
        yield "PR-4-2", reply.expect(is_whole, "each request in the list", "one missing")
        for each in (each for each in known if each.completed and each.id in due):
            assert each.completed
            summary = reply.summary(each.id)
            if summary and Counter(summary) != Counter(each.completed.counts):
                other = reply.expect(False, "the counts of the detail", show_json(summary))
                yield "PR-4-2", other.after(each.completed.exchange)


def _if_not_replayed(request: Request) -> str:
    return "PR-6-2" if request.kind == DELETE else "PR-2-5"


def _judge_subtasks(request: Request, reply: Reply) -> Findings:
    names = sorted(name for name, _ in reply.subtasks)
    if reply.has_ended:
        yield "PR-3.1-1", reply.expect(names == sorted(SUBSYSTEMS), "the six subtasks", "others")
    index, storage = reply.subtask("provider_index"), reply.subtask("object_storage")
    if request.is_doomed:
        expected = "provider_index not to succeed on a reference that nothing can delete"
        yield "PR-3.1-10", reply.expect(index not in DONE, expected, index)
    else:
        expected = "provider_index SKIPPED, as the subject has no outside reference"
        yield "PR-3.1-9", reply.expect(index not in (FAILED, COMPLETED), expected, index)
    if request.is_held_up:
        yield "PR-3.1-7", reply.expect(storage not in DONE, "no success during the outage", storage)
