"""The one filter: what a reader may be shown, by every model and on every front."""

import copy
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from simgraph.models.settings import FeedSettings
from simgraph.network.arrays import NO_NUMBERS, Flags, Numbers
from simgraph.network.events import (
    BLOCKS,
    DISMISSALS,
    ENGAGEMENTS,
    FLAGS_ON,
    FOLLOWS,
    MUTES,
    PUBLIC_SHARES,
    SEEN,
    SHARES,
    SHOW_LESS,
)
from simgraph.network.ids import Ids
from simgraph.network.network import NOBODY, NONE, Network
from simgraph.network.text import NO_LANGUAGE, primary_language
from simgraph.network.window import Window

_DEFAULTS = FeedSettings()


class Filter:
    """The rules for what one user, or NOBODY, may be shown.

    Empty `languages` allow any language. `groups` are those that the user is in. `only` confines a request to
    some posts, and `excluded` bars some. `for_prob` leaves out what PROB is not kept in step with: the
    user then counts as following no one, and as having engaged with nothing.
    Make one for each request.
    """

    def __init__(
        self,
        network: Network,
        window: Window,
        user: int,
        languages: Collection[str] = (),
        groups: Collection[str] = (),
        settings: FeedSettings = _DEFAULTS,
        *,
        only: Numbers | None = None,
        excluded: Numbers = NO_NUMBERS,
        for_prob: bool = False,
    ) -> None:
        self._network, self._window, self.user = network, window, user
        self._languages, self._groups, self._settings = languages, groups, settings
        self.only, self._excluded = None if only is None else only[window.is_live[only]], excluded
        self._follower, as_seen = (NOBODY, (SEEN,)) if for_prob else (user, (SEEN, *ENGAGEMENTS))
        self.public_shares = window.shared if settings.public_likes else network.links[PUBLIC_SHARES]
        shunning = (
            ("blocked", network.links[BLOCKS]),
            ("blocked", network.reversed[BLOCKS]),
            ("muted", network.links[MUTES]),
        )
        self._shunning = [(reason, links) for reason, links in shunning if links.size(user)]
        met = [
            ("shared", window.shared),  # which lacks the shares of a suspended user
            *(("shared", network.links[link]) for link in SHARES if network.suspended[user]),
            ("show_less", network.links[SHOW_LESS]),
            *(("seen", network.links[link]) for link in as_seen),
        ]
        self._met = [(reason, links) for reason, links in met if links.size(user)]

    def under(self, settings: FeedSettings) -> Filter:
        """Give the same request's filter for a feed with other rules on sensitive and old posts."""
        other = copy.copy(self)
        other._settings = settings
        return other

    def may_see(self, posts: Numbers) -> Flags:
        """Flag the posts that no rule bars."""
        barred = np.zeros(len(posts), np.bool_)
        for _, flags in self._bars_on(posts):
            barred |= flags
        return ~barred

    def why_not(self, post: int) -> str | None:
        """Name the first rule that bars the post, or give None."""
        return next((reason for reason, flags in self._bars_on(np.array([post], np.int32)) if flags[0]), None)

    def may_hear_of(self, users: Numbers) -> Flags:
        """Flag the accounts that may be named to this user."""
        barred = self._network.erased.take(users)
        for _, flags in self._bars_on_accounts(users):
            barred |= flags
        return ~barred

    def may_follow(self, users: Numbers) -> Flags:
        """Flag the accounts that may be suggested to this user, who must be a known one."""
        allowed: Flags = self.may_hear_of(users) & (users != self.user)
        for link in (FOLLOWS, DISMISSALS):
            allowed &= ~self._network.links[link].has(self.user, users)
        return allowed

    def shunned(self) -> Numbers:
        """List the accounts that this user has muted or blocked, or is blocked by."""
        found = [links.keys(self.user) for _, links in self._shunning]
        return np.unique(np.concatenate(found)) if found else NO_NUMBERS

    def may_read(self, post: int) -> bool:
        """Tell whether a post's content is open to this user, whether or not a feed would offer it."""
        return not any(flags[0] for _, flags in self._bars_on_access(np.array([post], np.intp)))

    def _bars_on(self, posts: Numbers) -> Iterator[tuple[str, Flags]]:
        """Yield each rule's name, and flags for the posts that it bars."""
        network, settings = self._network, self._settings
        places = posts.astype(np.intp)  # or numpy would convert them for each look-up
        yield "expired", ~self._window.is_live[places]
        yield from self._bars_on_access(places)
        if not settings.sensitive:
            yield "sensitive", network.sensitive[places]
        if settings.max_age_hours:
            yield "too_old", self._window.now - network.at.take(posts) > settings.max_age_hours * 3600
        if self._languages:
            codes = [primary_language(tag) for tag in self._languages]
            wanted = _known(network.languages, codes) + [NONE] * (NO_LANGUAGE in codes)
            yield "language", ~np.isin(network.language.take(posts), wanted)
        if self.only is not None:
            yield "other_subject", ~np.isin(posts, self.only)
        if len(self._excluded):
            yield "excluded", np.isin(posts, self._excluded)
        if self.user != NOBODY:
            yield "own", network.author[places] == self.user
            for reason, links in self._met:
                yield reason, links.has(self.user, posts)

    def _bars_on_access(self, posts: NDArray[np.intp]) -> Iterator[tuple[str, Flags]]:
        network, authors = self._network, self._network.author[posts]
        for flag in FLAGS_ON["post"]:
            yield flag.name, network.flags[flag][posts]
        if len(network.groups):
            yield "group", ~np.isin(network.group.take(posts), [NONE, *_known(network.groups, self._groups)])
        yield from self._unless_followed("followers_only", network.for_followers[posts], authors)
        yield from self._bars_on_accounts(authors)
        # Only what is unknown about an awaited post could restrict it: everything, or just its author.
        if "restricted_post" in network.traits:
            yield "awaited", network.awaited.take(posts)
        elif network.traits >= {"restricted_account", "known_author"}:
            yield "awaited", network.awaited.take(posts) & (authors == NOBODY)

    def _bars_on_accounts(self, users: Numbers) -> Iterator[tuple[str, Flags]]:
        network, places = self._network, users.astype(np.intp)
        for flag in FLAGS_ON["user"]:
            yield flag.name, network.flags[flag][places]
        for reason, links in self._shunning:
            yield reason, links.has(self.user, users)
        yield from self._unless_followed("undiscoverable", network.undiscoverable[places], users)

    def _unless_followed(self, reason: str, is_closed: Flags, users: Numbers) -> Iterator[tuple[str, Flags]]:
        if np.count_nonzero(is_closed):
            is_own = (users == self.user) & (self.user != NOBODY)
            yield reason, is_closed & ~(self._network.follows.has(self._follower, users) | is_own)


def _known(ids: Ids, names: Collection[str]) -> list[int]:
    return [number for name in names if (number := ids.find(name)) is not None]
