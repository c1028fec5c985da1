"""The rules that keep a post down or out although it passes the filter, as an explanation words them."""

from typing import Literal

Rule = Literal[
    "reply",
    "untrusted",
    "show_less",
    "little_trust",
    "reported",
    "repeated_author",
    "author_cap",
    "trial",
    "boost",
    "followed_share",
]

# Each of these can be the reason that a post is not shown.
KEEPING_OUT: dict[Rule, str] = {
    "reply": "It is a reply. The user does not follow both sides, and no trusted account has shared it.",
    "untrusted": "Neither its author nor its sharers are trusted yet, so it comes after all other posts.",
}
MEANINGS: dict[Rule, str] = KEEPING_OUT | {
    "show_less": "The user asked to see less of the post's author.",
    "little_trust": "Its author and its sharers have little trust yet, so being new counts for less.",
    "reported": "Trusted accounts have blocked, muted or turned down the post's author.",
    "repeated_author": "Its author has better posts on the page.",
    "author_cap": "Its author has too many of the places before it, so it was moved down.",
    "boost": "The feed boosts or demotes the post's author or one of its hashtags.",
    "followed_share": "The feed keeps a share of its places for followed authors, or for the others.",
    "trial": "Its author is not trusted yet. This user is one of a few on whom it is tried, low on the page.",
}
