"""The kinds of table, their columns, and the other names that people give to both."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from simgraph.network import links

# Synonyms are written as `plain` spells them, the most specific first.
_USER = "user userid useridstr account accountid actor actorid uid did"
_HANDLE = "handle screenname userscreenname username acct"
_POST = "post postid tweetid tweetidstr statusid messageid itemid"
_AUTHOR = "author authorid authordid"
_TIME = "time timestamp createdat created datetime createdtime createdutc publishedat published ts at date"
_TEXT = "text fulltext tweettext content body"
_FOLLOWER = "follower followerid source sourceid src from fromid fromnodeid fromuser fromuserid"
_FOLLOWEE = "followee followeeid followed followedid following followingid friend friendid"
_TARGET = "target targetid targetuserid targetaccountid dst to toid tonodeid touser touserid"
_LINK_DETAILS = {"time": _TIME, "weight": "weight"}
_UNDOING = re.compile("(?:un|dis)(.+)")


@dataclass(frozen=True)
class Kind:
    name: str
    synonyms: Mapping[str, str]  # for each field
    required: tuple[str, ...]
    file_words: str
    # One of these columns lets a header alone tell the kind. With none, the file's name must.
    telltales: str = ""
    link: links.Link | None = None


def plain(name: str) -> str:
    """`User ID`, `userId` and `user_id` are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _to_user(link: links.Link, file_words: str) -> Kind:
    synonyms = {"user": f"{_USER} source sourceid from", "target": _TARGET, **_LINK_DETAILS}
    return Kind(link.table, synonyms, ("user", "target"), file_words, link=link)


def _to_post(link: links.Link, file_words: str, telltales: str = "") -> Kind:
    synonyms = {
        "user": f"{_USER} retweeter retweeterid {_HANDLE}",
        "post": f"post retweetedstatusid retweetedtweetid originaltweetid reblogofid {_POST} tweet",
        **_LINK_DETAILS,
    }
    if link not in links.SHARES:
        return Kind(link.table, synonyms, ("user", "post"), file_words, link=link)
    synonyms["time"] = f"time retweetedat likedat sharedat {_TIME}"
    synonyms["author"] = f"{_AUTHOR} retweeteduserid"
    return Kind(link.table, synonyms, ("user", "post", "time"), file_words, telltales, link)


_FOLLOWS = Kind(
    "follows",
    {
        "follower": f"{_FOLLOWER} {_USER}",
        "followee": f"{_FOLLOWEE} {_TARGET} {_USER}",
        "time": f"time followedat {_TIME}",
        "weight": "weight",
    },
    ("follower", "followee"),
    "follow follows follower followers following followings friends",
    f"{_FOLLOWER} {_FOLLOWEE}",
    links.FOLLOWS,
)
_POSTS = Kind(
    "posts",
    {
        "post": f"{_POST} idstr id uri",
        "author": f"{_AUTHOR} {_USER} {_HANDLE}",
        "time": _TIME,
        "text": f"{_TEXT} tweet",
        "lang": "lang language",
        "reply_to": "replyto replytoid inreplyto inreplytoid inreplytostatusidstr inreplytostatusid "
        "inreplytotweetid parentid",
        "group": "group groupid",
        "hidden": "hidden",
        "first_seen": "firstseen",
        "cited_author": "citedauthor",
        "awaited": "awaited",
    },
    ("post", "author", "time"),
    "post posts tweet tweets statuses toots",
    f"{_AUTHOR} {_TEXT} tweet",
)
_USERS = Kind(
    "users",
    {"user": f"{_USER} idstr id", "handle": _HANDLE, "opted_out": "optedout"},
    ("user",),
    "users accounts profiles",
    _HANDLE,
)
_HASHTAGS = Kind(
    "hashtags", {"user": _USER, "hashtag": "hashtag tag"}, ("user", "hashtag"), "hashtags tags", "hashtag tag"
)

# Of two kinds that fit a header equally well, the earlier is taken.
KINDS = {
    kind.name: kind
    for kind in (
        _POSTS,
        _to_post(
            links.RETWEETS,
            "retweet retweets retweeted repost reposts share shares shared boost boosts reblog reblogs",
            telltales=f"{_POST} retweetedstatusid retweetedtweetid originaltweetid reblogofid",
        ),
        _to_post(links.LIKES, "like likes liked favorite favorites favourite favourites favs faves"),
        _USERS,
        _HASHTAGS,
        _FOLLOWS,
        _to_user(links.BLOCKS, "block blocks blocked"),
        _to_user(links.MUTES, "mute mutes muted"),
        _to_user(links.DISMISSALS, "dismiss dismissals dismissed"),
        _to_post(links.SEEN, "seen"),
        _to_post(links.SHOW_LESS, "showless"),
        _to_user(links.SNOOZES, "snoozes"),
        Kind(
            "tombstones",
            {"tombstone": "tombstone", "pruned": "pruned"},
            ("tombstone",),
            "tombstones",
            "tombstone",
        ),
    )
}

ID_FIELDS = frozenset(
    {"user", "follower", "followee", "target", "post", "author", "cited_author", "reply_to", "group"}
)


def kinds_named_by(title: str) -> list[Kind]:
    """The kinds that a file's or a sheet's name speaks of, as `myLikes-2024` does of likes."""
    words = _words_of(title)
    spoken = {*words, *map(str.__add__, words, words[1:])}
    return [
        kind
        for kind in KINDS.values()
        if spoken.intersection(kind.file_words.split()) or any(word.endswith(kind.name) for word in words)
    ]


def names_a_link(title: str) -> bool:
    return any(plain(title) in kind.file_words.split() for kind in KINDS.values() if kind.link)


def names_an_undoing(title: str) -> bool:
    """As `unfollows` and `dislikes` do."""
    return any(names_a_link(undone[1]) for word in _words_of(title) if (undone := _UNDOING.match(word)))


def lacks_direction(follower: str, followee: str) -> bool:
    """A column like `user_id` is the followee only beside one that says "follower"."""
    return plain(followee) in _USER.split() and not plain(follower).startswith("follower")


def _words_of(title: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower())
