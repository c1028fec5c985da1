"""The state that events change: the network, its live window and the scores."""

import math
from collections.abc import Callable

import numpy as np

from simgraph.models.posts import Context
from simgraph.models.propagation.graph import InfluenceGraph
from simgraph.models.propagation.schedule import Schedule
from simgraph.models.propagation.scores import Scores
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.models.trust.trust import Trust
from simgraph.network.arrays import Floats, Longs, Numbers, Steps
from simgraph.network.engagements import Engagements
from simgraph.network.events import SEEN, SHARES, SUSPENDED, Event, Link
from simgraph.network.network import NOBODY, NONE, UNDATED, Network
from simgraph.network.past import OldActs, OldShares, Past
from simgraph.network.rows import Rows
from simgraph.network.window import Window

_SMALL_STEP_SECONDS = 60
_POSTS_A_STEP = 200_000


class State:
    """The network, its live window and the scores, kept in step as events are applied.

    It knows neither a database nor the wall clock, and is for one thread at a time. The filter follows an
    event at once. Scores and trust follow when `settle` is called, at the start too.
    """

    def __init__(
        self,
        network: Network,
        similar: Rows,
        now: float,
        lifetime: float,
        settings: PropagationSettings,
        probation: float | None = None,
    ) -> None:
        self.network = network
        self.window = Window(network, lifetime, now)
        self.scores = Scores(InfluenceGraph(similar), self.window, settings)
        self.schedule = Schedule(settings.delta_seconds)
        self.engagements, self.trust = Engagements(network), Trust(network, probation or lifetime)
        self._responses = tuple(self.engagements.responses.values())
        self.context = Context(network, self.window, self.scores, self.engagements, self.trust)
        self._capacity = (-1, -1)
        self._purge: Steps[None] | None = None
        self._unpurged: list[int] = []  # erased users who wait for the next purge
        self._dropped: list[int] = []  # those of them whose numbers it frees
        self._reserve()
        self._start_on_graph()

    def make_room(self) -> None:
        """Allocate spare room now, so that a server's first events do not stall it."""
        self.network.share_index()
        self.network.make_room()
        self._reserve()

    def advance(self, now: float) -> None:
        """Move the clock, and let go of the posts whose lifetime has ended.

        A small step back is ignored. A large one corrects a wrong clock, and brings posts back to life.
        """
        if now < self.window.now - _SMALL_STEP_SECONDS:
            self.schedule.outdate(self.window.rewind(now))
        self.window.now = max(now, self.window.now)
        for post in self.window.expired():
            self._evict(post, int(self.network.author[post]))

    def settle(
        self,
        enough: Callable[[], bool] | None = None,
        *,
        postponed_too: bool = False,
        outdated_too: bool = True,
    ) -> bool:
        """Propagate the posts whose turn has come, and renew trust if it is due.

        With `outdated_too`, it also removes what is left of erased users.
        Return False if `enough()` stopped it first.
        """
        now = math.inf if postponed_too else self.window.now
        while turn := self.schedule.next_due(now, or_outdated=outdated_too):
            post, pending = turn
            if pending.anew:
                self.scores.solve(post)
            else:
                self.scores.add_sharers(post, np.array(pending.sharers, np.int32))
            if enough and enough():
                return False
        if outdated_too and not self._finish_purges(enough):
            return False
        return self.trust.catch_up(enough, can_wait=outdated_too)

    def apply(self, event: Event) -> None:
        """Do what the event's row in the table of types says."""
        kind, network = event.kind, self.network
        network.traits.update(event.traits())
        if not (kind.link and (kind.link is SEEN or kind.link.is_engagement)):
            self.trust.note_change()
        if kind.link:
            (self._link if kind.action == "link" else self._unlink)(kind.link, event)
        elif kind.flag is SUSPENDED:
            self._set_suspended(self._user_number(event.user), kind.action == "flag")
        elif kind.flag:
            number = (
                self._user_number(event.user) if kind.flag.on == "user" else self._post_number(event.post)
            )
            network.flags[kind.flag][number] = kind.action == "flag"
        elif kind.action == "publish":
            self._post(event)
        elif kind.action == "describe":
            self._describe(self._user_number(event.user), event)
        elif event.user:
            self._delete_user(network.find_user(event.user))
        else:
            self.delete_post(network.find_post(event.post or ""))

    def drop_user(self, id_: str) -> None:
        """Let go of a user of whom nothing is left, so that a new one can take the number."""
        if (user := self.network.find_user(id_)) is not None:
            self._delete_user(user)
            self._dropped.append(user)

    def swap_graph(self, graph: InfluenceGraph) -> None:
        """Replace the similarity graph, and schedule every shared post to be solved anew.

        Reads use the new edges at once, beside the old scores until each post has had its turn.
        """
        self.scores.graph = graph
        self.scores.reserve(*self._capacity)
        self._start_on_graph()

    def use_part_of_graph(self, graph: InfluenceGraph) -> None:
        """Solve over these edges from now on, for a job that loads only what its posts can reach."""
        self.scores.graph = graph

    def use_stories(self, stories: Longs) -> None:
        """Take each post's story from an array by post."""
        self.network.story = stories

    def use_bubbles(self, bubbles: Numbers) -> None:
        """Take each user's bubble from an array by user."""
        self.network.bubble = bubbles

    def use_past(self, past: Past) -> None:
        """Take everyone's past as it was read from the database, with the same horizon."""
        past.reserve(self._capacity[0])
        past.outdated, past.whole = self.network.past.outdated, self.network.past.whole
        past.clear(np.flatnonzero(self.network.erased).astype(np.int32))
        self.network.past = past
        self.trust.note_change()

    def revise_past(self, users: Numbers, acts: OldActs) -> None:
        """Replace a few users' past by what was read from the database."""
        past = self.network.past
        past.clear(users)
        past.add_posts(*acts.posts)
        for link, shares in zip(SHARES, acts.shares, strict=True):
            past.add_shares(*shares, is_public=not link.is_private)
        past.clear(users[self.network.erased[users]])
        self.trust.note_change()

    def use_old_shares(self, shares: OldShares | None) -> None:
        """Let the models that read all history have the shares up to the horizon, or take them away."""
        self.network.past.whole = shares

    def label(self, post: str, story: int, topic: int) -> None:
        if (number := self.network.find_post(post)) is not None:
            self.network.story[number], self.network.topic[number] = story, topic

    def set_bubble(self, user: str, bubble: int) -> None:
        if (number := self.network.find_user(user)) is not None:
            self.network.bubble[number] = bubble

    def postpone(self, seconds: float) -> None:
        """Set δ, for which later shares may wait to be propagated together."""
        self.schedule.delta_seconds = seconds

    def set_neighbors(self, user: int, neighbors: Numbers, similarities: Floats) -> None:
        """Replace a user's SIMILAR edges, and schedule the posts that the change affects."""
        self._solve_around(np.array([user], np.int32))
        self.scores.graph.replace(user, neighbors, similarities, self.network.is_absent)
        self._solve_around(np.array([user], np.int32))

    def _link(self, link: Link, event: Event) -> None:
        user = self._user_number(event.user)
        target = self._user_number(event.target) if link.to == "user" else self._post_number(event.post)
        if not link.is_share:
            if not (link.is_engagement and self.network.at[target] <= self.network.past.horizon):
                self.network.link(link, user, target, event.time)
            return
        network = self.network
        at, author = network.at[target], int(network.author[target])
        if event.awaits_post and math.isnan(at) and author == NOBODY:
            network.awaited[target] = True
        if event.author:
            cited = self._user_number(event.author)
            network.author[target] = cited if author == NOBODY else author
        if event.time != UNDATED:
            network.sight(target, event.time)
        for responses in self._responses:  # it may have gained its author or an earlier time
            responses.add(target)
        self._sync_window(target, at, author)
        if network.at[target] <= network.past.horizon:
            share = np.array([user], np.int32), network.author[[target]], np.array([event.time], np.float64)
            network.past.add_shares(*share, is_public=not link.is_private)
            self._outdate_past(target, user)
            return
        network.link(link, user, target, event.time)
        if self.window.is_live[target] and not network.suspended[user]:
            known = self.window.shared.get(user, target)
            if known is None or event.time < known:
                self.window.set_share(user, target, event.time)
            if known is None:
                self.schedule.add_share(target, user, self.window.now)

    def _unlink(self, link: Link, event: Event) -> None:
        network = self.network
        user = network.find_user(event.user or "")
        target = (network.find_user if link.to == "user" else network.find_post)(event.other)
        if user is None or target is None:
            return
        network.unlink(link, user, target)
        if link.is_share:
            self._outdate_past(target, user)
        if link.is_share and self.window.shared.get(user, target) is not None:
            time = network.share_time(user, target)
            self.window.set_share(user, target, time)
            if time is None:
                self.schedule.solve_anew(target, self.window.now)

    def _post(self, event: Event) -> None:
        network = self.network
        user = self._user_number(event.user) if event.user else None  # a mention may name no author
        post = self._post_number(event.post)
        for responses, subject in zip(self._responses, (event.reply_to, event.quote_of), strict=True):
            responses.remove(post)
            if subject:
                number = self._post_number(subject)  # which may replace the arrays
                responses.subjects[post] = number
        at, author = network.at[post], int(network.author[post])
        network.author[post], network.awaited[post] = author if user is None else user, event.awaits_post
        if event.time != UNDATED:
            (network.publish if event.dated else network.sight)(post, event.time)
        self._set_content(post, event)
        for responses in self._responses:
            responses.add(post)
        self._sync_window(post, at, author)

    def _set_content(self, post: int, event: Event) -> None:
        network = self.network
        network.describe(post, event.lang, event.group)
        if event.ungroup:
            network.group[post] = NONE
        if event.sensitive is not None:
            network.sensitive[post] = event.sensitive
        if event.visibility:
            network.for_followers[post] = event.visibility == "followers"
        if event.text or event.terms is not None or event.hashtags is not None:
            if event.terms is not None:
                network.texts.set(post, bytes.fromhex(event.terms))
            network.texts.read(post, event.text if event.terms is None else None, event.hashtags)
            if self.window.is_live[post]:
                self.window.terms.add(post)

    def _describe(self, user: int, event: Event) -> None:
        if event.handle:
            self.network.set_handle(user, event.handle)
        if event.interests is not None:
            self.network.set_interests(user, event.interests)
        if event.discoverable is not None:
            self.network.undiscoverable[user] = not event.discoverable
        if event.joined is not None:
            self.network.joined[user] = event.joined
        if event.trusted not in (None, self.network.trusted[user]):
            self.network.trusted[user] = event.trusted
            self.trust.hasten()

    def _set_suspended(self, user: int, is_suspended: bool) -> None:
        """Take all of a user's influence away, or give it back."""
        network = self.network
        if network.suspended[user] != is_suspended:
            if not is_suspended or self.trust.passes_on(user):
                self.trust.hasten()
            shared = network.posts_shared_by(user)
            network.set_suspended(user, is_suspended)
            self._review(user, shared[self.window.is_live[shared]])
            for post in self.engagements.posts_of(np.array([user], np.int32)).tolist():
                network.post_changes.add(post)

    def _review(self, user: int, live_shares: Numbers) -> None:
        """Bring the window and the graph in line with a user who has gone, or has come back."""
        network, graph = self.network, self.scores.graph
        is_back = not (network.erased[user] or network.suspended[user])
        listeners = graph.former_listeners(user) if is_back else graph.influenced.keys(user)
        tied = np.append(listeners, np.int32(user))
        for post in live_shares[::-1].tolist():  # from the end, so that no row shifts
            self.window.set_share(user, post, network.share_time(user, post))
            self.schedule.solve_anew(post, self.window.now)
        # The posts to solve are found along the user's edges, so while those are in force.
        if not is_back:
            self._solve_around(tied)
        graph.review(tied, network.is_absent)
        if is_back:
            self._solve_around(tied)

    def _sync_window(self, post: int, former_at: float, former_author: int) -> None:
        """Bring the window in line with a post whose time or author may have changed."""
        if self.network.at[post] == former_at and self.network.author[post] == former_author:
            return
        past = self.network.past
        if former_at <= past.horizon or self.network.at[post] <= past.horizon:
            past.outdated.update({former_author, int(self.network.author[post])} - {NOBODY})
        was_live, is_live = self.window.is_live[post], self.window.belongs(post)
        if was_live and is_live:
            self.window.revise(post, former_author)
        elif was_live:
            self._evict(post, former_author)
        elif is_live:
            self.window.admit(post, had_shares=not math.isnan(former_at))
            if self.window.sharers.size(post):
                self.schedule.solve_anew(post, self.window.now)

    def _outdate_past(self, post: int, user: int) -> None:
        if user != NOBODY and self.network.at[post] <= self.network.past.horizon:
            self.network.past.outdated.add(user)

    def _evict(self, post: int, author: int) -> None:
        self.schedule.cancel(post)
        self.scores.drop(post)
        self.window.evict(post, author)

    def delete_post(self, post: int | None) -> None:
        if post is not None:
            self._outdate_past(post, int(self.network.author[post]))
            for responses in self._responses:
                responses.erase(post)
            self.network.erase_post(post)
            if self.window.is_live[post]:
                self._evict(post, int(self.network.author[post]))

    def _delete_user(self, user: int | None) -> None:
        """Remove all that a feed could show of a user, at a cost that follows the user's own data."""
        if user is None:
            return
        own = self.window.written, *(responses.by for responses in self._responses)
        for post in np.unique(np.concatenate([rows.keys(user) for rows in own]))[::-1].tolist():
            self.delete_post(post)
        self.network.erase_user(user)
        self._review(user, self.window.shared.keys(user))
        self.scores.graph.forget(user)
        self._unpurged.append(user)

    def _finish_purges(self, enough: Callable[[], bool] | None = None) -> bool:
        while self._purge or self._unpurged:
            self._purge = self._purge or self._purge_erased()
            for _ in self._purge:
                if enough and enough():
                    return False
            self._purge = None
        return True

    def _purge_erased(self) -> Steps[None]:
        """Remove erased users' older posts and the links to them, in one pass, since no index leads there."""
        network, users, self._unpurged = self.network, self._unpurged, []
        dropped, self._dropped = self._dropped, []
        for start in range(0, len(network.posts), _POSTS_A_STEP):
            some = slice(start, start + _POSTS_A_STEP)
            (posts,) = (network.erased.take(network.author[some]) & ~network.deleted[some]).nonzero()
            for post in (start + posts).tolist():
                self.delete_post(post)
                yield
            yield
        yield from network.unlink_erased()
        for user in users:  # only now do their followers follow one account fewer
            network.follow_changes.add(user)
        network.users.release(np.fromiter(dropped, np.int32))
        self.trust.note_change()

    def _solve_around(self, users: Numbers) -> None:
        """Solve anew each post that takes part in these users' equations."""
        neighbors = self.scores.graph.influencers.entries(users)[1]
        self.schedule.outdate(np.unique(self.scores.stored.entries(np.union1d(users, neighbors))[1]).tolist())
        self.scores.touched[users] = True

    def _start_on_graph(self) -> None:
        """Take the absent users out of a new graph, and schedule every shared post."""
        network, graph = self.network, self.scores.graph
        absent = np.flatnonzero(network.erased | network.suspended).astype(np.int32)
        tied = np.union1d(absent[graph.influencers.sizes(absent) > 0], graph.influenced.entries(absent)[1])
        graph.review(tied, network.is_absent)
        self.schedule.outdate(np.flatnonzero(self.window.sharers.sizes()).tolist())
        self.scores.touched[:] = True

    def _user_number(self, id_: str | None) -> int:
        assert id_ is not None
        user = self.network.add_user(id_)
        if user + 1 >= self._capacity[0]:
            self._reserve()
        if self.network.erased[user]:  # the account has come back, or a new one has taken the number
            self._finish_purges()
            self.network.renew_user(user := self.network.add_user(id_))
            self._reserve()
        return user

    def _post_number(self, id_: str | None) -> int:
        assert id_ is not None
        post = self.network.add_post(id_)
        if post >= self._capacity[1]:
            self._reserve()
        if (self._purge or self._unpurged) and self.network.erased[self.network.author[post]]:
            self.delete_post(post)  # before the event can bring it back to life
        return post

    def _reserve(self) -> None:
        self._capacity = self.network.capacity
        self.window.reserve(*self._capacity)
        for responses in self._responses:
            responses.reserve(*self._capacity)
        self.scores.reserve(*self._capacity)
