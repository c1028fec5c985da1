"""A network in memory: who and what exists, and the links that stand."""

import weakref
from collections.abc import Iterable, Sequence

import numpy as np

from simgraph.network.arrays import Edges, Flags, Floats, Longs, Numbers, Steps, edges_where, grown, joined
from simgraph.network.events import (
    BLOCKS,
    ENGAGEMENTS,
    FLAGS,
    FLAGS_ON,
    FOLLOWS,
    HIDDEN,
    LINKS,
    OPTED_OUT,
    SHARES,
    SUSPENDED,
    Flag,
    Link,
    Trait,
)
from simgraph.network.ids import Ids
from simgraph.network.past import OldShares, OldSharesMissingError, Past
from simgraph.network.rows import Rows
from simgraph.network.text import primary_language
from simgraph.network.texts import Texts


class Stale:
    """The numbers, of users or of posts, that changed since the owner last emptied the set."""

    def __init__(self) -> None:
        self.numbers: set[int] = set()


class Changes:
    """A feed of changed users, or of changed posts. It keeps nothing while no one watches."""

    def __init__(self) -> None:
        self._watchers: list[weakref.ref[Stale]] = []

    def watch(self) -> Stale:
        """Start collecting changes in a new `Stale`, for as long as the caller holds it."""
        stale = Stale()
        self._watchers = [*(watcher for watcher in self._watchers if watcher()), weakref.ref(stale)]
        return stale

    def add(self, number: int) -> None:
        for watcher in self._watchers:
            if stale := watcher():
                stale.numbers.add(number)


NOBODY = NONE = -1
NO_STORY = 0
# The time of a link that has none: it was always there.
UNDATED = -np.inf

_OF_A_NEW_POST: dict[str, float] = {
    "at": np.nan,
    "author": NOBODY,
    "story": NO_STORY,
    **dict.fromkeys(("parent", "quoted", "topic", "language", "group"), NONE),
    **dict.fromkeys(("is_published", "sensitive", "for_followers", "awaited", "deleted", "is_vacant"), False),
}


class Network:
    """The users, posts and links of a network. Of texts it holds only the terms.

    A post from up to `past.horizon` is here only while something refers to it, and without its shares.
    Arrays are indexed by user or post number, and are longer than needed so that they seldom grow.
    """

    def __init__(self, users: Ids | None = None, posts: Ids | None = None) -> None:
        self.users, self.posts = users or Ids(), posts or Ids()
        self.languages, self.groups = Ids(), Ids()
        self.links: dict[Link, Rows] = {link: Rows() for link in LINKS}  # user → (target, time)
        self.reversed: dict[Link, Rows] = {link: Rows() for link in (BLOCKS, *ENGAGEMENTS)}  # target → user
        self.flags: dict[Flag, Flags] = {flag: np.zeros(0, np.bool_) for flag in FLAGS}  # by user or by post
        self.traits: set[Trait] = set()
        self._share_index: tuple[Rows, Rows] | None = None
        self.post_changes = Changes()  # the posts that changed in the window, or in their engagements
        self.follow_changes = Changes()  # the users whose follows changed, or began or ceased to count

        self.erased: Flags = np.zeros(0, np.bool_)
        self.bubble: Numbers = np.empty(0, np.int32)
        self.joined: Floats = np.empty(0)  # NaN unless the site has said
        self.trusted: Flags = np.zeros(0, np.bool_)  # the site vouches for the account
        self.undiscoverable: Flags = np.zeros(0, np.bool_)  # it reaches only its followers
        self.handles: dict[int, str] = {}
        self.interests: dict[int, tuple[str, ...]] = {}

        self.past = Past()

        # The arrays by post. _OF_A_NEW_POST has what each starts as.
        self.at: Floats = np.empty(0)  # NaN until the post is published or shared
        self.is_published: Flags = np.zeros(0, np.bool_)  # whether `at` is more than a first sighting
        self.author: Numbers = np.empty(0, np.int32)
        self.parent: Numbers = np.empty(0, np.int32)  # the post that it answers, or NONE
        self.quoted: Numbers = np.empty(0, np.int32)
        self.sensitive: Flags = np.zeros(0, np.bool_)
        self.for_followers: Flags = np.zeros(0, np.bool_)
        self.texts = Texts()
        self.topic: Numbers = np.empty(0, np.int32)  # known for the posts whose texts were loaded
        self.language: Numbers = np.empty(0, np.int32)
        self.group: Numbers = np.empty(0, np.int32)
        self.story: Longs = np.empty(0, np.int64)
        self.awaited: Flags = np.zeros(0, np.bool_)  # a site has sent a share of it, and no `post` event
        self.deleted: Flags = np.zeros(0, np.bool_)
        self.is_vacant: Flags = np.zeros(0, np.bool_)  # its number has been released
        self._grow_users()
        self._grow_posts()

    @property
    def capacity(self) -> tuple[int, int]:
        """How many users and posts the arrays have room for."""
        return len(self.erased), len(self.at)

    @property
    def follows(self) -> Rows:
        return self.links[FOLLOWS]

    @property
    def hidden(self) -> Flags:
        return self.flags[HIDDEN]

    @property
    def opted_out(self) -> Flags:
        return self.flags[OPTED_OUT]

    @property
    def suspended(self) -> Flags:
        return self.flags[SUSPENDED]

    def is_absent(self, users: Numbers) -> Flags:
        """Flag the users whose acts count for nothing: the erased and the suspended."""
        return self.erased.take(users) | self.suspended.take(users)

    def is_public(self, posts: Numbers | slice) -> Flags:
        """Flag the posts that anyone may read. The others must tell no one else about their authors."""
        is_closed: Flags = self.hidden[posts] | self.for_followers[posts] | self.deleted[posts]
        return ~is_closed & np.equal(self.group[posts], NONE)

    def make_room(self) -> None:
        """Pay now for the spare room that the first new post would have to make."""
        self._grow_posts(spare=1)

    def set_links(self, link: Link, sources: Numbers, targets: Numbers, times: Floats) -> None:
        """Replace all links of one kind from parallel arrays, in which an unknown time is NaN."""
        self.use_links(link, Rows.of(len(self.erased), sources, targets, np.fmax(times, UNDATED)))

    def use_links(self, link: Link, rows: Rows) -> None:
        """Replace all links of one kind by these rows, without copying them."""
        rows.reserve(len(self.erased))
        self.links[link], self._share_index = rows, None
        if link in self.reversed:
            self.reversed[link] = rows.transposed(len(self.erased if link.to == "user" else self.at))

    def shares(self, *, by_story: bool = False, among: Flags | None = None) -> Rows:
        """Build user → (post, time) for every share that counts, from the earlier of its retweet and like.

        With `by_story`, one post of each story stands for all of them. `among` picks some of the posts.
        """
        stands = ~self.deleted if among is None else among & ~self.deleted
        parts = [self.links[link].entries_among(stands) for link in SHARES]
        if self.suspended.any():
            parts = [edges_where(part, ~self.suspended[part[0]]) for part in parts]
        if not (by_story or all(len(users) for users, _, _ in parts)):
            return Rows.of_sorted(len(self.erased), *max(parts, key=lambda part: len(part[0])))
        users, posts, times = joined(parts)
        if by_story:
            _, first, story = np.unique(self.story, return_index=True, return_inverse=True)
            posts = np.where(self.story[posts] == NO_STORY, posts, first[story[posts]])
        return Rows.of(len(self.erased), users, posts, times)

    def share_index(self) -> tuple[Rows, Rows]:
        """Give `shares()` and its transpose.

        They are built at the first call and kept current from then on, so only the models that read them pay.
        """
        if self._share_index is None:
            shared = self.shares()
            self._share_index = shared, shared.transposed(len(self.at))
        return self._share_index

    def all_shares(self) -> list[OldShares]:
        """Give every share that counts, in parts that have no post in common."""
        held = OldShares(*self.share_index(), self.author)
        if self.past.horizon == -np.inf:
            return [held]
        if self.past.whole is None:
            raise OldSharesMissingError
        self.past.whole.shared.reserve(len(self.erased))
        self.past.reads_of_whole += 1
        return [held, self.past.whole]

    def count_shares(self) -> int:
        """Count the retweets and the likes, of the past too."""
        return int(sum(self.links[link].sizes().sum() for link in SHARES) + self.past.share_counts.sum())

    def share_time(self, user: int, post: int) -> float | None:
        """Give the earlier time of the user's retweet and like of a post, or None if neither counts."""
        if self.suspended[user]:
            return None
        times = [self.links[link].get(user, post) for link in SHARES]
        return min((time for time in times if time is not None), default=None)

    def posts_shared_by(self, user: int) -> Numbers:
        """List all that a user has retweeted or liked, whether or not it counts."""
        return np.unique(np.concatenate([self.links[link].keys(user) for link in SHARES]))

    def add_user(self, id_: str) -> int:
        user = self.users.add(id_)
        if user + 1 >= len(self.erased):
            self._grow_users()
        return user

    def add_post(self, id_: str) -> int:
        post = self.posts.add(id_)
        if post >= len(self.at):
            self._grow_posts()
        self.is_vacant[post] = False
        return post

    def release(self, posts: Numbers) -> None:
        """Forget posts that nothing refers to, so that new ones can take their numbers."""
        self.posts.release(posts)
        for name, value in _OF_A_NEW_POST.items():
            getattr(self, name)[posts] = value
        for flag in FLAGS_ON["post"]:
            self.flags[flag][posts] = False
        self.is_vacant[posts] = True
        self.texts.forget(posts)

    def find_user(self, id_: str) -> int | None:
        """Give a user's number, or None for an unknown or erased one."""
        user = self.users.find(id_)
        return None if user is None or self.erased[user] else user

    def find_post(self, id_: str) -> int | None:
        """Give a post's number, or None for one that is unknown, deleted or by an erased user."""
        post = self.posts.find(id_)
        return None if post is None or self.deleted[post] or self.erased[self.author[post]] else post

    def known_posts(self, ids: Iterable[str]) -> Numbers:
        """Give the numbers of those of the posts that are known and not deleted, in the same order."""
        return np.array([post for post in map(self.find_post, ids) if post is not None], np.int32)

    def link(self, link: Link, user: int, target: int, time: float) -> None:
        """Add a link. A repeated one keeps its earliest time, unless it is of a kind that renews."""
        known = self.links[link].get(user, target)
        if known is None or known == UNDATED or (time > known if link.renews else UNDATED < time < known):
            self.links[link].put(user, target, time)
            if link in self.reversed:
                self.reversed[link].put(target, user, time)
            self._note_link(link, user, target)

    def unlink(self, link: Link, user: int, target: int) -> None:
        self.links[link].remove(user, target)
        if link in self.reversed:
            self.reversed[link].remove(target, user)
        self._note_link(link, user, target)

    def sight(self, post: int, time: float) -> None:
        """Date a post by its earliest sighting, unless its publication is known."""
        if not (self.is_published[post] or self.at[post] <= time):
            self.at[post] = time

    def publish(self, post: int, time: float) -> None:
        """Date a post by its publication. An edit comes as a later one, and does not make it newer."""
        self.at[post] = min(time, self.at[post]) if self.is_published[post] else time
        self.is_published[post] = True

    def describe(self, post: int, language: str | None, group: str | None) -> None:
        """Set a post's language and group, where they are given."""
        if language:
            self.language[post] = self.languages.add(primary_language(language))
        if group:
            self.group[post] = self.groups.add(group)

    def set_handle(self, user: int, handle: str) -> None:
        """Set a user's handle. As in the database, one that equals the id is none."""
        if handle == self.users[user]:
            self.handles.pop(user, None)
        else:
            self.handles[user] = handle

    def set_interests(self, user: int, interests: Sequence[str]) -> None:
        if interests:
            self.interests[user] = tuple(interests)
        else:
            self.interests.pop(user, None)

    def set_suspended(self, user: int, is_suspended: bool) -> None:
        """Take a user's shares out of the index, or put them back. The links themselves stay."""
        self.suspended[user] = is_suspended
        self.follow_changes.add(user)
        for post in self.posts_shared_by(user).tolist():
            self._index_share(user, post)

    def erase_post(self, post: int) -> None:
        """Mark a post deleted. Its shares go with it, as they do in the database."""
        self.deleted[post] = True
        self.texts.forget(np.array([post], np.int32))
        for link in ENGAGEMENTS:
            self.links[link].remove_column(self.reversed[link].keys(post), post)
            self.reversed[link].clear(post)
        if self._share_index:
            shared, sharers = self.share_index()
            shared.remove_column(sharers.keys(post), post)
            sharers.clear(post)

    def erase_user(self, user: int) -> None:
        """Mark a user erased, and remove their own links. `unlink_erased` removes those to them."""
        self.erased[user], self.bubble[user], self.trusted[user] = True, NONE, False
        self.follow_changes.add(user)
        self.handles.pop(user, None)
        self.interests.pop(user, None)
        self.past.clear(user)
        for link in ENGAGEMENTS:
            for post in self.links[link].keys(user)[::-1].tolist():
                self.unlink(link, user, post)
        for other in self.links[BLOCKS].keys(user).tolist():
            self.reversed[BLOCKS].remove(other, user)
        self.links[BLOCKS].remove_column(self.reversed[BLOCKS].keys(user), user)
        for rows in *self.links.values(), self.reversed[BLOCKS]:
            rows.clear(user)
        for post in self.share_index()[0].keys(user)[::-1].tolist() if self._share_index else ():
            self._index_share(user, post)

    def renew_user(self, user: int) -> None:
        """Make the number of a user who was erased and purged stand for a new one."""
        self.erased[user], self.joined[user], self.undiscoverable[user] = False, np.nan, False
        for flag in FLAGS_ON["user"]:
            self.flags[flag][user] = False

    def unlink_erased(self) -> Steps[None]:
        """Remove the links to all erased users, in one pass over the network."""
        for link in LINKS:
            for block in self.links[link].blocks() if link.to == "user" else ():
                self.links[link].remove_flagged(block, self.erased)
                yield

    def drop_links_to(self, is_gone: Flags, link: Link, users: slice) -> Edges:
        """Remove some users' links of one kind to the flagged posts, and give those links."""
        block = np.arange(users.start, users.stop, dtype=np.int32)
        entries = self.links[link].entries(block)
        dropped = edges_where(entries, is_gone[entries[1]])
        self.links[link].remove_flagged(users, is_gone)
        by_post = self.reversed.get(link)
        if link.is_share and self._share_index:
            shared, by_post = self._share_index
            shared.remove_flagged(users, is_gone)
        if by_post:
            by_post.clear(dropped[1])
        return dropped

    def _note_link(self, link: Link, user: int, target: int) -> None:
        if link is FOLLOWS:
            self.follow_changes.add(user)
        elif link.is_share:
            self._index_share(user, target)
        elif link.is_engagement:
            self.post_changes.add(target)

    def _index_share(self, user: int, post: int) -> None:
        if self._share_index is None:
            return
        shared, sharers = self.share_index()
        if self.deleted[post] or (time := self.share_time(user, post)) is None:
            shared.remove(user, post)
            sharers.remove(post, user)
        else:
            shared.put(user, post, time)
            sharers.put(post, user, time)

    def _grow_users(self) -> None:
        # One spare entry at the end, so that indexing by NOBODY reads False.
        self.erased = grown(self.erased, len(self.users) + 1)
        self.flags |= {flag: grown(self.flags[flag], len(self.erased)) for flag in FLAGS_ON["user"]}
        self.bubble = grown(self.bubble, len(self.erased), NONE)
        self.joined = grown(self.joined, len(self.erased), np.nan)
        self.trusted = grown(self.trusted, len(self.erased))
        self.undiscoverable = grown(self.undiscoverable, len(self.erased))
        self.past.reserve(len(self.erased))
        for rows in [*self.links.values(), self.reversed[BLOCKS], *(self._share_index or ())[:1]]:
            rows.reserve(len(self.erased))

    def _grow_posts(self, spare: int = 0) -> None:
        self.at = grown(self.at, len(self.posts) + spare, np.nan)
        size = len(self.at)
        for name, value in _OF_A_NEW_POST.items():
            setattr(self, name, grown(getattr(self, name), size, value))
        for link in ENGAGEMENTS:
            self.reversed[link].reserve(size)
        if self._share_index:
            self._share_index[1].reserve(size)
        self.flags |= {flag: grown(self.flags[flag], size) for flag in FLAGS_ON["post"]}
