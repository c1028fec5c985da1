"""The sentence that tells a reader why a post is shown."""

from simgraph.models.content import interest_in
from simgraph.models.posts import Nuance, Reason, Source
from simgraph.network.network import Network

# With the handles of the accounts behind the post, and without.
_SENTENCES: dict[Source | Nuance, tuple[str, str]] = {
    "following": ("Posted by {}, whom you follow.", "Posted by an account that you follow."),
    "followees": ("Shared by {}, whom you follow.", "Shared by accounts that you follow."),
    "borrowed": (
        "It suits the taste of {}, whom you follow.",
        "It suits the taste of accounts that you follow.",
    ),
    "author": ("You have engaged with posts by {}.", "You have engaged with this author's posts."),
    "simgraph": (
        "Shared by {}, whose taste is like yours.",
        "People whose taste is like yours engaged with it.",
    ),
    "spreading": ("", "It is spreading among people whose taste is like yours."),
    "cf": (
        "Shared by {}, with whom you have posts in common.",
        "People with whom you have posts in common engaged with it.",
    ),
    "bayes": ("", "It is spreading among the accounts that you follow."),
    "graphjet": ("", "People who picked the same posts as you engaged with it."),
    "content": ("", "It is like posts that you have written or engaged with."),
    "interest": ("It is about {}, one of your interests.", ""),
    "mention": ("{} mentions you.", "It mentions you."),
    "related": ("", "It is like the post that you chose."),
    "trending": ("", "People are engaging with it."),
    "fresh": ("", "It is a recent post."),
    "pinned": ("", "It is pinned to this feed."),
}


def sentence_for(network: Network, user: int, post: int, reason: Reason) -> str:
    """Word a reason in English. It names accounts only by their handles, since an id is not for readers."""
    source, accounts, nuance = reason
    named, unnamed = _SENTENCES[nuance or source]
    if nuance == "interest":
        return named.format(interest_in(network, user, post))
    if not (
        named
        and (handles := [network.handles[account] for account in accounts if account in network.handles])
    ):
        return unnamed
    *first, last = handles
    return named.format(f"{', '.join(first)} and {last}" if first else last)
