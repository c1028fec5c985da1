"""The facts that who-to-follow knows beyond the network, from the database or from files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simgraph.config.home import Home
from simgraph.jobs.topics.interests import topics_in, topics_of
from simgraph.models.accounts.profiles import Entries, Facts, Subjects
from simgraph.models.accounts.votes import user_blocks
from simgraph.models.topics.interests import Topics
from simgraph.network.arrays import Numbers
from simgraph.network.events import FOLLOWS, PUBLIC_SHARES
from simgraph.network.ids import Ids
from simgraph.network.network import NOBODY, NONE, Network
from simgraph.store.accounts import stored_facts

if TYPE_CHECKING:
    from simgraph.files.staging import Staged


def facts_in(home: Home, network: Network, *, or_learn: bool = False) -> Facts:
    """Read the facts from the database. With `or_learn`, missing topics are learned for this call."""
    return facts_about(home, network, retweets_in_blocks(network), or_learn=or_learn)


def facts_about(
    home: Home, network: Network, retweets: Iterable[Entries], *, or_learn: bool = False
) -> Facts:
    """Read the facts from the database, given copies of the retweets.

    This is for a thread beside a running network, whose links it may read only in copies.
    """
    topics = _subjects(topics_in(home, network, or_learn=or_learn), network, retweets)
    return replace(
        stored_facts(home.database, network.users, network.past.horizon),
        replies=_replies(network),
        topics=topics,
    )


def retweets_in_blocks(network: Network) -> Iterator[Entries]:
    """Copy the retweets. Likes stay out of subjects, which a reason tells to other users."""
    for users in user_blocks(network):
        yield Entries(*network.links[PUBLIC_SHARES].entries(users))


def facts_of(staged: Staged, network: Network) -> Facts:
    """Read the facts from staged files. `network` is `network_of(staged)`."""
    posts, follows = staged.numbered("posts"), staged.numbered(FOLLOWS.table)
    weights = Entries(*(follows[column].to_numpy() for column in ("source", "target", "weight")))
    return Facts(
        _replies(network),
        weights.where(~np.isnan(weights.values)),
        _hashtags(staged.numbered("users"), posts, network),
        _subjects(topics_of(staged, network), network, retweets_in_blocks(network)),
    )


def _replies(network: Network) -> Entries:
    replies = np.flatnonzero(network.parent != NONE)
    parents = network.parent[replies]
    answers = Entries(network.author[replies], network.author[parents], np.ones(len(replies)))
    return answers.where((parents != NONE) & (answers.users != NOBODY) & (answers.keys != NOBODY))


def _subjects(topics: Topics, network: Network, retweets: Iterable[Entries]) -> Subjects:
    if not topics.names:
        return Subjects()
    users, posts, _ = Entries.joined(*retweets)
    return Subjects(Entries(*topics.profiles(network, (users, posts))), topics.names)


def _hashtags(users: Any, posts: Any, network: Network) -> Subjects:
    tags, count = Ids(), len(posts)

    def uses(column: Any, owners: Numbers) -> Entries:
        lists = column.combine_chunks()
        keys = np.array([tags.add(tag) for tag in lists.flatten().to_pylist()], np.int32)
        entries = Entries(owners[lists.value_parent_indices().to_numpy()], keys, np.ones(len(keys)))
        return entries.where(entries.users != NOBODY)

    imported = uses(users["hashtags"], np.arange(len(users), dtype=np.int32))
    authors = np.where(network.is_public(slice(count)), network.author[:count], NOBODY).astype(np.int32)
    written = Entries.joined(*(uses(posts[column], authors) for column in ("hashtags", "given_hashtags")))
    return Subjects(Entries.joined(imported, written), [f"#{tag}" for tag in tags])
