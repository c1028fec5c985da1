"""Recognition of a platform's format by the keys in the first part of a file."""

import re
from typing import NamedTuple

import orjson

from simgraph.errors import InvalidInputError
from simgraph.files.events import read_event
from simgraph.files.platforms import jetstream, mastodon, twitter, twitter_v2
from simgraph.files.platforms.entries import Document, Reader
from simgraph.network.events import EVENT_TYPES, Event

HEAD_BYTES = 1 << 18
X_ARCHIVE_FILES = {"Your archive.html", "tweets.js", "tweet.js"}


class Platform(NamedTuple):
    """A platform's format: its reader, and the patterns by which its files are recognised."""

    name: str
    read: Reader
    signs: tuple[str, ...]  # all must occur; inside a text, a key's quotes would be escaped


def _own_event(document: Document) -> list[Event]:
    return [read_event(orjson.dumps(document))]


_PLATFORMS = (
    Platform("jetstream", jetstream.Translator().read, (r'"time_us":|"network\.bsky\.jetstream\.', '"did":')),
    Platform("mastodon", mastodon.read, (r'"account":\{', '"acct":', '"visibility":')),
    Platform("twitter-v1", twitter.read, (r'"user":\{|"delete":\{"status"', '"id_str":')),
    Platform(
        "twitter-v2",
        twitter_v2.read,
        (
            r'"(__twarc|data|author|public_metrics|referenced_(tweet|post)s|edit_history_(tweet|post)_ids)":[\[{]',
            '"(__twarc|author_id|username|edit_history_(tweet|post)_ids)":',
        ),
    ),
    Platform("events", _own_event, (f'"type":"({"|".join(EVENT_TYPES)})"', '"(user|post)":')),
)


def platform_of(head: str) -> Platform | None:
    """Return the platform whose files begin like this, if any. Refuse an X account archive."""
    if head.lstrip().startswith("window.YTD."):
        raise x_archive()
    # A capture that was cut out of a longer one may begin with half a line.
    if not re.match(r'(.*\n\s*)?(\[\s*)?\{\s*"', head.lstrip()):
        return None
    packed = "".join(head.split())
    if packed.startswith('[{"tweet":{'):
        raise x_archive()
    return next((one for one in _PLATFORMS if all(re.search(sign, packed) for sign in one.signs)), None)


def x_archive() -> InvalidInputError:
    """Make the error that refuses an X account archive."""
    return InvalidInputError(
        "this is an X account archive. It holds one user, and its retweets do not name the original posts, "
        "so it cannot show who is similar to whom. Import tweets collected from many accounts instead."
    )
