"""A network in bulk: the clean tables that imports, exports and the generator have in common.

Times are whole Unix seconds. A null is an unknown value, and never erases a known one.
"""

from typing import NamedTuple

import pyarrow as pa

from simgraph.network.events import FLAGS_ON, LINKS

_TEXT, _TIME = pa.string(), pa.int64()

USERS = pa.schema(
    {
        "user": _TEXT,
        "handle": _TEXT,
        "hashtags": pa.list_(_TEXT),
        "properties": pa.map_(_TEXT, _TEXT),
        "joined": _TIME,
        "trusted": pa.bool_(),
        "discoverable": pa.bool_(),
        "interests": pa.list_(_TEXT),  # an empty list removes them
        **{flag.name: pa.bool_() for flag in FLAGS_ON["user"]},
    }
)
POSTS = pa.schema(
    {
        "post": _TEXT,
        "author": _TEXT,  # from the post itself: replaces an earlier one
        "cited_author": _TEXT,  # from a share: counts only while no other is known
        "published": _TIME,
        "first_seen": _TIME,  # the earliest share: stands in for an unknown `published`
        "text": _TEXT,
        "hashtags": pa.list_(_TEXT),  # those in the text
        "given_hashtags": pa.list_(_TEXT),  # those that the site gave beside it; an empty list removes them
        "lang": _TEXT,
        "reply_to": _TEXT,
        "quote_of": _TEXT,
        "sensitive": pa.bool_(),
        "visibility": _TEXT,  # public or followers
        "group": _TEXT,
        "ungroup": pa.bool_(),  # true lifts a stored group, and then `group` is null
        "awaited": pa.bool_(),  # a site has sent a share of it, and no `post` event
        **{flag.name: pa.bool_() for flag in FLAGS_ON["post"]},
    }
)
LINK = pa.schema({"source": _TEXT, "target": _TEXT, "time": _TIME, "weight": pa.float64()})
# Any tombstone keeps its id out. One that is not `pruned` also erases what has that id.
TOMBSTONES = pa.schema({"tombstone": _TEXT, "pruned": pa.bool_()})

# In the order of writing: erasures before what they forbid, nodes before their links.
SCHEMAS: dict[str, pa.Schema] = {
    "tombstones": TOMBSTONES,
    "users": USERS,
    "posts": POSTS,
    **{link.table: LINK for link in LINKS},
}
BOOLEAN_COLUMNS = {field.name for schema in SCHEMAS.values() for field in schema if field.type == pa.bool_()}


class Batch(NamedTuple):
    """Some rows of one table, in that table's schema."""

    table: str
    rows: pa.Table
