"""The steps by which old posts leave memory. Events may be applied between any two."""

from collections.abc import Iterable

import numpy as np

from simgraph.engine.state import State
from simgraph.models.content import PROFILE_SECONDS
from simgraph.network.arrays import Flags, Numbers, Steps, edges_where, grown
from simgraph.network.events import ENGAGEMENTS, LINKS, SEEN, SHARES, SHOW_LESS, SNOOZES
from simgraph.network.network import NOBODY, NONE, Network

_POSTS_A_STEP = 1_000


def forget(state: State, horizon: float) -> Steps[None]:
    """Fold the posts up to a time into their users' past, and drop the acts on them and on deleted posts."""
    network, past = state.network, state.network.past
    former, past.horizon = past.horizon, max(horizon, past.horizon)
    is_leaving = (network.at > former) & (network.at <= past.horizon) & ~network.deleted
    is_gone = (network.at <= past.horizon) | network.deleted
    first_shared = np.full(len(is_gone), np.inf)
    for link in (*SHARES, *ENGAGEMENTS):
        for block in network.links[link].blocks():
            is_gone = grown(is_gone, len(network.at))
            users, posts, times = dropped = network.drop_links_to(is_gone, link, block)
            if link.is_share:
                # The rest were on posts that turned out to be older than they had seemed.
                past.outdated.update(users[~is_leaving[posts] & ~network.deleted[posts]].tolist())
                users, posts, times = edges_where(dropped, is_leaving[posts])
                past.add_shares(users, network.author[posts], times, is_public=not link.is_private)
                np.minimum.at(first_shared, posts, times)
            yield

    (posts,) = (is_leaving & (network.author[: len(is_leaving)] != NOBODY)).nonzero()
    is_act = network.is_published[posts] | (network.at[posts] < first_shared[posts])
    past.add_posts(network.author[posts], np.where(is_act, network.at[posts], np.nan))
    for responses in state.engagements.responses.values():
        for post in np.flatnonzero((responses.subjects != NONE) & (network.at <= past.horizon)).tolist():
            responses.remove(post)
            responses.subjects[post] = NONE
            yield
    if is_leaving.any():
        state.trust.note_change()


def forget_views(network: Network, until: float) -> Steps[None]:
    """Let go of the views of the posts up to a time. Where a post has no time, the view's counts."""
    for block in network.links[SEEN].blocks():
        network.links[SEEN].remove_outdated(block, network.at, until)
        yield


def forget_texts(state: State) -> Steps[None]:
    """Let go of the texts that neither a feed nor a profile reads any more."""
    network, window = state.network, state.window
    until = max(window.now - max(PROFILE_SECONDS, window.lifetime), network.past.horizon)
    worded = np.fromiter(network.texts.terms, np.int32, len(network.texts.terms))
    for posts in _in_parts(worded[network.at[worded] <= until]):
        network.texts.forget(posts[~window.is_live[posts]])
        yield


def prunable(network: Network, before: float) -> list[str]:
    """List the posts that a pruning at this time may have removed: older ones, and those without a time."""
    is_prunable = ~(network.at >= before) & ~network.deleted & ~network.is_vacant
    return network.posts.named(np.flatnonzero(is_prunable[: len(network.posts)]).astype(np.int32))


def prune(state: State, posts: Iterable[str]) -> Steps[None]:
    """Delete pruned posts. One without a time may be yet to arrive, and loses only the acts on it."""
    network = state.network
    for post in network.known_posts(posts).tolist():
        if not np.isnan(network.at[post]):
            state.delete_post(post)
        for link in ENGAGEMENTS:
            for user in network.reversed[link].keys(post).tolist():
                network.unlink(link, user, post)
        yield
    state.trust.note_change()


def release(network: Network) -> Steps[None]:
    """Free the numbers of the posts that are old, deleted or mere ids, unless something refers to them.

    Unlike the other steps, these allow no event between them.
    """
    network.posts.reuse()
    network.users.reuse()
    yield from _snooze_deleted(network)
    is_blank = np.isnan(network.at) & (network.author == NOBODY) & ~network.sensitive
    is_blank &= network.is_public(slice(None))
    # An erased user's post has no tombstone until the purge, so a share could still bring it back.
    is_buried = network.deleted & ~network.erased.take(network.author)
    is_free = (is_blank | is_buried | (network.at <= network.past.horizon)) & ~network.is_vacant
    is_free[len(network.posts) :] = False
    for subjects in (network.parent, network.quoted):
        is_free[subjects[subjects != NONE]] = False
        is_free &= subjects == NONE
    for link in (link for link in LINKS if link.to == "post"):
        for block in network.links[link].blocks() if is_free.any() else ():
            is_free[network.links[link].entries(np.arange(block.start, block.stop))[1]] = False
            yield
    for posts in _in_parts(np.flatnonzero(is_free).astype(np.int32)):
        network.release(posts)
        yield


def _snooze_deleted(network: Network) -> Steps[None]:
    """Turn each `show_less` of a deleted post into a snooze of its author, as the database has."""
    is_deleted: Flags = network.deleted
    for block in network.links[SHOW_LESS].blocks():
        users, posts, times = network.drop_links_to(is_deleted, SHOW_LESS, block)
        for user, author, time in zip(users.tolist(), network.author[posts].tolist(), times, strict=True):
            if author != NOBODY and not network.erased[author]:
                network.link(SNOOZES, user, author, time)
        yield


def _in_parts(posts: Numbers) -> list[Numbers]:
    return np.array_split(posts, len(posts) // _POSTS_A_STEP + 1)
