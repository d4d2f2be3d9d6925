"""What is known of each subject and request of a case. Every answer about one is held to it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.suites.privacy.actors.orders import Order, Subject
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import (
    ACCESS,
    CATEGORIES,
    COMPLETED,
    DELETE,
    DONE,
    FAILED,
    KEY_HEADER,
    LIVE_CALL_STATES,
)

Findings = Iterator[tuple[str, Expectation]]

REPLAY = "a replay, with the same key and body"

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

    def role_elsewhere(self, token: str | None, elder: Elder) -> str | None:
        """Its role, if it has one in another family than the subject's."""
        family_id, role = self._roles.get(token, (None, None))
        return None if family_id == elder.family_id else role

    def _role(self, token: str | None, elder: Elder) -> str | None:
        family_id, role = self._roles.get(token, (None, None))
        return role if family_id == elder.family_id else None

    def _accepted(self, posting: Posting, reply: Reply) -> Findings:
        sent, elder = posting.order, self.elders[posting.order.subject.id]
        role, holder = self._role(posting.token, elder), self._by_key.get((posting.token, sent.key))
        if role != "owner":
            what = f"a request by {_whoever(role)}"
            yield "PR-2-2" if role else "PR-2-3", reply.refused(what)
        if holder and holder.order != sent:
            reused = reply.refused("another body or subject under a used key", flaw=KEY_HEADER)
            yield "PR-2-6", reused.after(holder.accepted.exchange)
        elif holder:
            clause = _if_not_replayed(holder) if posting.earlier else "PR-5-1"
            expected = "the id of the request that holds the key"
            same = reply.expect_id(reply.id == holder.id, expected, "another request's id")
            yield clause, same.after(holder.accepted.exchange)
            if posting.earlier:
                yield clause, reply.answered(200, REPLAY).after(holder.accepted.exchange)
        elif other := self.requests.get(reply.id):
            # What becomes of a second DELETE under a new key is not said.
            if not (other is elder.deletion and sent.members["type"] == DELETE):
                again = reply.expect_id(False, "a new request for a new key", "an earlier one's id")
                yield "PR-5-1", again.after(other.accepted.exchange)
        elif sent.members["type"] == DELETE and not elder.deletion:
            if elder.call in LIVE_CALL_STATES:
                yield "PR-2-12", reply.refused(f"a DELETE during a call in {elder.call}")
            if sent.members.get("confirmation") != sent.subject.name:
                what = "a DELETE whose confirmation is not the subject's name"
                yield "PR-2-11", reply.refused(what, flaw="confirmation")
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
            replay = reply.answered(200, REPLAY).after(earlier.accepted.exchange)
            yield _if_not_replayed(earlier), replay

    def _detail(self, token: str | None, request: Request, reply: Reply) -> Findings:
        elder, role = request.elder, self._role(token, request.elder)
        if role not in _READERS:
            yield "PR-2-1" if role else "PR-4-3", reply.refused(f"a read by {_whoever(role)}")
        elif not reply.ok and (elder.is_living or request is elder.deletion):
            clause = "PR-2-1" if elder.is_living else "PR-2-15"
            yield clause, reply.accepted(f"the {role}'s read of the {request.kind}")
        if not reply.ok:
            return
        expected = "the id of the request in the path"
        yield "PR-4-3", reply.expect_id(reply.id == request.id, expected, "another request's id")
        if request.completed and reply.status != COMPLETED:
            clause = "PR-3-2" if request.kind == ACCESS else "PR-3.1-3"
            back = reply.expect_status(False, "a COMPLETED request to stay so")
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
            due = earlier.counts
            same = reply.expect_counts(counts == due, counts, due, "that the request had before")
            yield "PR-3-4", same.after(earlier.exchange)
        elif elder.is_living:
            # A test call may have been counted, or may have come too late.
            seeded = {n: v for n, v in elder.subject.counts.items() if n in counts}
            if elder.call and counts.get("conversations") == seeded.get("conversations", 0) + 1:
                seeded["conversations"] += 1
            found = {name: counts[name] for name in seeded if name in counts}
            yield (
                "PR-3-4",
                reply.expect_counts(found == seeded, found, seeded, "of what was seeded"),
            )
        named = request.order.members.get("categories")
        if self.reads_categories and elder.is_living:
            exact = reply.has_categories(named or CATEGORIES)
            yield "PR-6-1" if named else "PR-4-5", exact.after(request.accepted.exchange)

    def _list(self, token: str | None, elder: Elder, reply: Reply, due: set[str]) -> Findings:
        role = self._role(token, elder)
        if role not in _READERS:
            yield "PR-2-1" if role else "PR-2-3", reply.refused(f"a list for {_whoever(role)}")
        elif elder.is_living:
            yield "PR-2-1", reply.accepted(f"the {role}'s list")
        if not reply.ok or role not in _READERS:
            return
        known = [self.requests[each] for each in reply.listed & self.requests.keys()]
        if foreign := [each for each in known if each.elder is not elder]:
            first = min(foreign, key=lambda each: each.id)
            expected = "only the subject's own requests in its list"
            own = reply.lists_none_of([first.id], expected, "a request about another subject")
            yield "PR-4-2", own.after(first.accepted.exchange)
        if not elder.is_living:
            return
        if (missing := due - reply.listed) and len(elder.requests) <= _ONE_PAGE:
            first = self.requests[min(missing)]
            expected, place = "each accepted request in the list", reply.places.of_item(first.id)
            whole = reply.expect(False, expected, f"a list that lacks one {first.kind}", place)
            yield "PR-4-2", whole.after(first.accepted.exchange)
        for each in known:
            if each.completed and each.id in due and reply.summary(each.id):
                yield "PR-4-2", reply.sums_up(each.id, each.completed)


def _whoever(role: str | None) -> str:
    return f"the family's {role}" if role else "somebody outside the family"


def _if_not_replayed(request: Request) -> str:
    return "PR-6-2" if request.kind == DELETE else "PR-2-5"


def _judge_subtasks(request: Request, reply: Reply) -> Findings:
    index = reply.subtask("provider_index")
    if reply.has_ended:
        yield "PR-3.1-1", reply.has_the_six_subtasks()
    if request.is_doomed:
        expected = "provider_index not to succeed on a reference that nothing can delete"
        yield "PR-3.1-10", reply.expect_subtask(index not in DONE, "provider_index", expected)
    else:
        expected = "provider_index SKIPPED, as the subject has no outside reference"
        is_idle = index not in (FAILED, COMPLETED)
        yield "PR-3.1-9", reply.expect_subtask(is_idle, "provider_index", expected)
    if request.is_held_up:
        yield "PR-3.1-7", is_held_up_by_outage(reply)


def is_held_up_by_outage(reply: Reply) -> Expectation:
    expected = "object_storage not to succeed while no recording can be deleted"
    is_open = reply.subtask("object_storage") not in DONE
    return reply.expect_subtask(is_open, "object_storage", expected)
