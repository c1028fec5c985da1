"""A collector's table of tweets, in which some rows are retweets and some are not public."""

import re
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from simgraph.errors import InvalidInputError
from simgraph.files.formats.chunks import Chunk
from simgraph.files.kinds import KINDS, is_a_handle, plain
from simgraph.files.platforms import mastodon
from simgraph.files.platforms.jetstream import ADULT_LABELS
from simgraph.files.platforms.twitter import NO_LANGUAGE
from simgraph.files.values import Values, repeats_header, stated

Columns = dict[str, pa.Array]  # by field

_RETWEET_TYPE = "retweet|repost|reblog|boost|^share"
_RETWEET_TEXT = r"^RT @\w+: "
_PUBLIC = pa.array(["public", "everyone", "visible", "show"])
_TIMED_ID = r"^\d{17,19}$"  # Twitter's and Mastodon's, which grow with time
_NAME_IT = "Name the column of the original posts with --columns retweet_of=HEADER"


def not_public(chunk: Chunk, rows: pa.Table) -> pa.Array:
    """Tell for each row whether it is a protected account's, or has an audience that we cannot keep to.

    A post may be for `followers`, but a share may not.
    """
    layout, found = chunk.layout, _stated(chunk, "private")
    own = [layout.fields["visibility"], *layout.rivals["visibility"]] if "visibility" in layout.fields else []
    for i in (*own, *layout.signs.get("visibility", ())):
        words = pc.ascii_lower(pc.utf8_trim_whitespace(chunk.cells[i]))
        problem = "does not say whether the post is public. Write public, followers or private there."
        chunk.refuse(pc.match_substring_regex(words, r"^(\d+|true|false|yes|no)$"), i, problem)
        kept = pc.is_in(words, _PUBLIC)
        if i in own:
            is_post = rows["retweet_of"].is_null().combine_chunks()
            kept = pc.or_(kept, pc.and_(is_post, pc.equal(words, "followers").fill_null(False)))
        found = pc.or_(found, pc.and_not(stated(words), kept))
    return found


def check_retweet_ids(chunk: Chunk, columns: Columns) -> None:
    """In a table of retweets, refuse a `retweet_id` that is not each row's own id."""
    own, post = columns["retweet_id"], columns["post"]
    if not chunk.layout.told:
        advice = "If it names the original post, use --kind posts. Otherwise use --kind retweets."
        doubtful = pc.or_(pc.and_(own.is_null(), post.is_valid()), _is_newer(post, own))
        problem = f"is not the id of a retweet of {chunk.layout.name_of('post')}. {advice}"
        chunk.refuse(doubtful, chunk.layout.fields["retweet_id"], problem)


def resolved(chunk: Chunk, values: Values, columns: Columns) -> Columns:
    """Return the columns of a table of posts, with `retweet_of` on just the rows that are retweets."""
    layout, marked = chunk.layout, _marked(chunk)
    original = columns.get("retweet_of", pa.nulls(len(marked), pa.string()))
    if "referenced" in columns:
        if not layout.signs.keys() & {"event", "is_retweet", "reference_type"}:
            raise InvalidInputError(
                f"no column says whether {layout.name_of('referenced')!r} is retweeted, quoted or answered. "
                f"{_NAME_IT}, and remove this one."
            )
        original = pc.coalesce(original, pc.if_else(marked, columns["referenced"], None))
        for field, type_ in (("reply_to", "^replied_to$"), ("quote_of", "^quoted?$")):
            subject = pc.if_else(_typed(chunk, type_), columns["referenced"], None)
            columns = columns | {field: pc.coalesce(columns.get(field, subject), subject)}
    elif "retweet_of" in columns:
        problem = f"is newer than {layout.name_of('post')}, so it is not what this row retweets. {_NAME_IT}."
        chunk.refuse(_is_newer(original, columns["post"]), layout.fields["retweet_of"], problem)
    elif not layout.told:
        _refuse_retweets(chunk, marked)
    original = pc.if_else(pc.equal(original, columns["post"]), None, original)
    values.reject(pc.and_(marked, original.is_null()), "it is a retweet, and does not say of which post")
    if "reposter" in columns:
        undated = columns.get("reposted_at", pa.nulls(len(marked))).is_null()
        values.reject(pc.and_(columns["reposter"].is_valid(), undated), "reposted_at is empty")
    for field in ("author", "time"):
        values.reject(pc.and_(original.is_valid(), columns[field].is_null()), f"{field} is empty")
    columns = columns if layout.native else _as_platforms_read(chunk, columns)
    return columns | _restrictions(chunk, columns) | {"retweet_of": original}


def split(chunk: Chunk, rows: pa.Table) -> list[tuple[str, pa.Table]]:
    """Split the good rows of a table of posts into posts, retweets and users, each in its kind's fields."""
    by_handle = is_a_handle(chunk.layout.name_of("author"))
    writer = "original_handle" if by_handle else "original_author"
    retweets = rows.filter(rows["retweet_of"].is_valid())
    own = rows.filter(rows["retweet_of"].is_null()) if len(retweets) else rows
    details = {"time": "original_time", "text": "original_text", "sensitive": "original_sensitive"}
    parts = [
        ("originals", _pick(retweets, post="retweet_of", author=writer, **details)),
        ("posts", _pick(own, **{field: field for field in KINDS["posts"].synonyms})),
        ("retweets", _pick(retweets, user="author", post="retweet_of", time="time")),
    ]
    if "reposted_at" in own.column_names and "reposter" in own.column_names:
        reposts = own.filter(own["reposter"].is_valid())
        parts.append(("retweets", _pick(reposts, user="reposter", post="post", time="reposted_at")))
    for some, user, whose in ((retweets, writer, "original_"), (rows, "author", "")):
        users = _pick(some, user=user, handle=f"{whose}handle", discoverable=f"{whose}discoverable")
        if user in some.column_names and users.num_columns > 1:
            is_described = reduce(pc.or_, (column.is_valid() for column in users.columns[1:]))
            parts.append(("users", users.filter(pc.and_(users["user"].is_valid(), is_described))))
    return [(kind, part) for kind, part in parts if len(part)]


def _restrictions(chunk: Chunk, columns: Columns) -> Columns:
    """Give the columns that say which posts are sensitive, and which of Mastodon's accounts discoverable."""
    signs = chunk.layout.signs
    # An empty cell is Mastodon's null: the account has not opted in.
    found = {
        sign: _stated(chunk, sign) for sign in ("discoverable", "original_discoverable") if sign in signs
    }
    if "sensitive" in columns or signs.keys() & {"warning", "labels"}:
        is_adult = chunk.says("labels", "|".join(map(re.escape, ADULT_LABELS)))
        is_adult = pc.and_(is_adult, pc.starts_with(columns["post"], "at://").fill_null(False))
        own = columns.get("sensitive", pa.nulls(len(is_adult), pa.bool_()))
        found["sensitive"] = pc.if_else(pc.or_(is_adult, _stated(chunk, "warning")), True, own)
        # A retweet's row may flag its original, but cannot clear it.
        found["original_sensitive"] = pc.if_else(found["sensitive"], True, None)
    return found


def _pick(rows: pa.Table, **sources: str) -> pa.Table:
    return pa.table({field: rows[name] for field, name in sources.items() if name in rows.column_names})


def _stated(chunk: Chunk, sign: str) -> pa.Array:
    columns = (stated(chunk.cells[i]) for i in chunk.layout.signs.get(sign, ()))
    return reduce(pc.or_, columns, pa.repeat(False, len(chunk.lines)))


def _typed(chunk: Chunk, pattern: str) -> pa.Array:
    return pc.or_(chunk.says("event", pattern), chunk.says("reference_type", pattern))


def _marked(chunk: Chunk) -> pa.Array:
    return pc.or_(_stated(chunk, "is_retweet"), _typed(chunk, _RETWEET_TYPE))


def _refuse_retweets(chunk: Chunk, marked: pa.Array) -> None:
    """Refuse a table that holds retweets and has no column for their originals."""
    layout = chunk.layout
    problem = f"marks a retweet, and no column says of which post. {_NAME_IT}, or use --kind posts."
    marked = pc.and_not(marked, repeats_header(chunk))
    if (row := pc.index(marked, True).as_py()) >= 0:
        flags = [i for i in layout.signs.get("is_retweet", ()) if stated(chunk.cells[i])[row].as_py()]
        types = [i for sign in ("reference_type", "event") for i in layout.signs.get(sign, ())]
        raise chunk.refusal(row, [*flags, *types][0], problem)
    if "text" in layout.fields and not layout.native and "is_retweet" not in layout.signs:
        text = layout.fields["text"]
        chunk.refuse(pc.match_substring_regex(chunk.cells[text], _RETWEET_TEXT), text, problem)


def _is_newer(ids: pa.Array, others: pa.Array) -> pa.Array:
    timed = pc.and_(*(pc.match_substring_regex(some, _TIMED_ID) for some in (ids, others)))
    return pc.and_(timed, pc.greater(*(pc.utf8_lpad(some, 19, "0") for some in (ids, others)))).fill_null(
        False
    )


def _as_platforms_read(chunk: Chunk, columns: Columns) -> Columns:
    """Give texts, languages and Bluesky's hidden replies as the readers of platform files do."""
    columns = dict(columns)
    if "text" in columns and columns.keys() & {"retweet_of", "referenced"}:
        columns |= _retweeted_texts(chunk, columns)
    for field in columns.keys() & {"text", "original_text"}:
        if pc.any(is_html := pc.starts_with(columns[field], "<p>")).as_py():
            texts = [
                mastodon.text_of({"content": html}) for html in columns[field].filter(is_html).to_pylist()
            ]
            columns[field] = pc.replace_with_mask(columns[field], is_html, pa.array(texts, pa.string()))
    if "lang" in columns:
        columns["lang"] = pc.if_else(pc.is_in(columns["lang"], pa.array(NO_LANGUAGE)), None, columns["lang"])
    if "reply_to" in columns and pc.any(on_bluesky := pc.starts_with(columns["post"], "at://")).as_py():
        hidden = pc.if_else(pc.and_(on_bluesky, columns["reply_to"].is_valid()), True, None)
        columns["hidden"] = pc.coalesce(columns.get("hidden", hidden), hidden)
    return columns


def _retweeted_texts(chunk: Chunk, columns: Columns) -> Columns:
    """Take an original's text from its retweet's, unless that is cut short or may be a comment."""
    texts = columns["text"]
    is_copy = pc.match_substring_regex(texts, _RETWEET_TEXT)
    # twarc gives a retweet its original's text, and writes each line break as \n.
    if "referencedtweetsretweetedid" in map(plain, chunk.layout.header):
        texts, is_copy = pc.replace_substring(texts, r"\n", "\n"), texts.is_valid()
    whole = pc.and_not(is_copy, pc.match_substring_regex(texts, r"(…|\.\.\.)$"))
    copies = pc.if_else(whole, pc.replace_substring_regex(texts, _RETWEET_TEXT, ""), None)
    return {"text": texts, "original_text": pc.coalesce(columns.get("original_text", copies), copies)}
