"""Faults that `scenarios/realms/commit_feeds.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.mutants.realms.common import everything
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark
from stationcheck.suites.station.reference.realms.commit_feeds import CommitFeeds, Following
from stationcheck.suites.station.reference.stream.cursors import Scope


@mutant(breaks="CS-2-1")
class FollowsRealmStreamsOnly(CommitFeeds):
    """Forgets the Circles and Sidecars of a Realm that is followed."""

    def views(self, scope: Scope) -> list[View]:
        return [view for view in super().views(scope) if view.ref["kind"] == "realm"]


@mutant(breaks="CS-2-1")
class OneCursorForEachBurst(CommitFeeds):
    """Gives every frame of a burst the cursor of its end."""

    def burst(self, following: Following, bookmark: Bookmark) -> list[JsonObject]:
        frames = super().burst(following, bookmark)
        return [frame | {"cursor": frames[-1]["cursor"]} for frame in frames]


@mutant(breaks="CS-2-1")
class BacklogIsSkipped(CommitFeeds):
    """Closes each burst with a cursor at the heads, though a long one was cut."""

    def burst(self, following: Following, bookmark: Bookmark) -> list[JsonObject]:
        frames = super().burst(following, bookmark)
        end = self.cursor(following.scope, self.start(following.scope))
        return [frame if "payload" in frame else frame | {"cursor": end} for frame in frames]


@mutant(breaks="CS-2-1")
class FollowsEverySidecar(CommitFeeds):
    """Checks who is in a Circle, but sends a Sidecar's Commits to the whole Realm."""

    def views(self, scope: Scope) -> list[View]:
        own = super().views(scope)
        realms = {view.ref["realm_id"] for view in own}
        every = (
            v for realm in realms for v in everything(self.access, scope.caller.account, realm)
        )
        return [view for view in every if view in own or view.ref["kind"] == "sidecar"]
