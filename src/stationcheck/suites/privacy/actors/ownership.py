"""The proof that a subject's id is that of the subject which we have just had made.

We are about to ask for its deletion, so the adapter's word is not enough. Nor is a likeness: the
id in an answer or a path may be a family's, and another subject may have the same number. Only the
service can say whom it means by `/subjects/{id}`, so we ask it there. What it answers may be
somebody's real record, and so goes into no report.
"""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from stationcheck.engine.verdicts.endings import Inconclusive, Unanswered
from stationcheck.suites.privacy.actors.people import Member, subject_path
from stationcheck.suites.privacy.actors.replies import Reply


async def ensure_ours(
    owner: Member, stranger: Callable[[], Awaitable[Member]], subject_id: str, path: str, word: str
) -> None:
    """`word` is in the new name. `stranger` owns another new family of the same tenant."""
    shown = await owner.send(path, confidential=True)
    segments = map(unquote, urlsplit(path).path.split("/"))
    if not (_names(shown, word) and subject_id in (*_values(shown), *segments)):
        raise Inconclusive(
            f"adapter call create_subject gave a path that answers {shown.code} without the "
            "new subject's id and display name outside any list, so nothing is submitted for it"
        )
    own_path = subject_path(subject_id)
    if path == own_path or await _shows_name(owner, own_path, word):
        return
    if not await _is_the_familys_alone(owner, stranger, f"{own_path}/privacy-requests"):
        raise Inconclusive(
            "adapter call create_subject gave a subject_id that may be another subject's, so "
            f"nothing is submitted for it: GET {own_path} does not show the new name, and its list "
            "of requests is not one that only the new family may read"
        )


async def _shows_name(owner: Member, path: str, word: str) -> bool:
    try:
        return _names(await owner.send(path, confidential=True), word)
    except Unanswered:
        raise
    except Inconclusive:  # the text does not ask for this route, so any answer is valid
        return False


async def _is_the_familys_alone(
    owner: Member, stranger: Callable[[], Awaitable[Member]], requests: str
) -> bool:
    """A new family has no subjects but ours. A 401 says nothing about whose this one is."""
    if not (await owner.send(requests, confidential=True)).ok:
        return False
    refusal = await (await stranger()).send(requests, confidential=True)
    return not refusal.ok and refusal.code != 401


def _names(reply: Reply, word: str) -> bool:
    return reply.ok and any(word in value for value in _values(reply))


def _values(reply: Reply) -> list[str]:
    """A list may show an old subject's id near the new name, so nothing in a list counts."""
    return [str(value) for value in _outside_lists(reply.response.json)]


def _outside_lists(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for member in value.values():
            yield from _outside_lists(member)
    elif not isinstance(value, list):
        yield value
