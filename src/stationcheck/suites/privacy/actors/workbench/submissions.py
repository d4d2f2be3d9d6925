"""Which requests a page has created, by the API's lists and its own traffic. Looks do not count."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from stationcheck.engine.tasks.waiting import explain_delay, made_progress, waiting_for
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST, STATUS, URL, Exchange
from stationcheck.jsondata import parse_json, pointer, show_json
from stationcheck.suites.privacy.actors.orders import Subject
from stationcheck.suites.privacy.actors.people import Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.workbench.panel import Panel
from stationcheck.suites.privacy.terms import ACCESS, CATEGORIES, COMPLETED

_DELAY_SECONDS = 10  # for which a page may hold a request back, to let the user undo it
_POLL_SECONDS = 0.2


@dataclass
class Submissions:
    panel: Panel
    owner: Member
    subjects: Sequence[Subject]
    """All that the family has. They are new, and only the page submits for them."""
    _lists: dict[str, Reply] = field(default_factory=dict)

    async def none(self, when: str) -> Expectation:
        """So far. `confirmed` is the marker that shows that none was on its way."""
        await self.panel.window.settle(_DELAY_SECONDS)
        made_progress()
        accepted, expected = _accepted(await self._look()), f"no request {when}"
        if accepted:
            broken = Expectation(False, expected, "one from the page", (accepted[0],), STATUS)
        elif listing := next((each for each in self._lists.values() if each.listed), None):
            broken = listing.lists_none_of(listing.listed, expected, "one in the subject's list")
        else:
            return Expectation(True, expected, "")
        return broken.after(await self.panel.window.picture())

    async def none_unconfirmed(self, when: str) -> Expectation:
        """Tries to submit."""
        await self.panel.try_to_submit()
        if none := await self.none(when):
            await self.panel.recover()
        return none

    async def confirmed(self) -> None:
        """Confirms and submits. Exactly one request must come of all that the case has done."""
        before = len(await self.panel.window.traffic.submissions())
        await self.panel.confirm()
        await self.panel.submit()
        await self.panel.window.settle(_DELAY_SECONDS)
        explain_delay("See confirm and submit in [workbench].")
        while True:
            posts = await self._look()
            if ids := set[str]().union(*(each.listed for each in self._lists.values())):
                break
            if posts[before:] and not _accepted(posts) and await self.panel.window.settle():
                if posts == await self._look():  # it has not tried again
                    reason = f"set-up: the page's confirmed request got {posts[-1].status}"
                    raise Blocked(reason, await self.panel.window.picture(), posts[-1])
                continue
            with waiting_for("the confirmed submission to be listed"):
                await asyncio.sleep(_POLL_SECONDS)
        if len(ids) > 1:
            reason = f"{len(ids)} requests were listed after one confirmed submission"
            reason += ", so an earlier step may have made one"
            raise Inconclusive(reason, await self.panel.window.picture(), *_accepted(posts))

    async def has_the_scope(self) -> Expectation:
        """Whether the confirmed one is an ACCESS of the current subject, in all categories."""
        scope = await self._scope()
        return scope or scope.after(await self.panel.window.picture())

    async def _scope(self) -> Expectation:
        subject, names = self.panel.place.subject, self.owner.api.names
        posts = _accepted(await self.panel.window.traffic.submissions())[-1:]
        if not (own := self._lists[subject.id]).listed:
            expected, actual = "a request about the current subject", "one about another"
            if posts and f"/{subject.id}/" not in unquote(posts[0].url):
                return Expectation(False, expected, actual, (posts[0],), URL)
            other = next(each for each in self._lists.values() if each.listed)
            return other.lists_none_of(other.listed, expected, actual).after(own.exchange)
        body = None
        with suppress(ValueError):
            body = parse_json(posts[0].request_body.encode()) if posts else None

        def sent(held: bool, name: str, expected: str) -> Expectation:
            place = IN_REQUEST + pointer(names.path(name))
            return Expectation(held, expected, show_json(names.find(body, name)), (*posts,), place)

        if (kind := names.find(body, "type")) and str(kind).upper() != ACCESS:
            return sent(False, "type", "the page to ask for an ACCESS")
        if (named := names.find(body, "categories")) and isinstance(named, list):
            is_whole = set(map(str, named)) == set(CATEGORIES)
            return sent(is_whole, "categories", "the page to ask for the eight categories")
        # It has named none, or has sent it by way of a server of its own.
        result = (await self.owner.follow(min(own.listed)))[-1]
        given(result.ended_as(COMPLETED, "the page's request"))
        return result.has_categories(CATEGORIES).after(*posts)

    async def _look(self) -> list[Exchange]:
        """The page's POSTs are answered first, so that the lists have what they made."""
        posts = await self.panel.window.traffic.submissions()
        self._lists = {each.id: await self.owner.given_listing(each) for each in self.subjects}
        return posts


def _accepted(posts: Sequence[Exchange]) -> list[Exchange]:
    """A page may leave the refusal to its server. What that refuses has created nothing."""
    return [each for each in posts if each.status in (201, 202)]
