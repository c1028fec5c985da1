"""One-off questions: each asks a running server or loads an engine, and says why an answer is empty."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.running import ask_server
from simgraph.config.sizing import require_room
from simgraph.engine.engine import Engine, FeedOptions
from simgraph.engine.explanation import REASONS
from simgraph.engine.explanation import explain as explain_to
from simgraph.engine.pipeline import Item
from simgraph.errors import InvalidInputError, UnavailableError
from simgraph.jobs import feeds
from simgraph.jobs.loading import load_engine, settle, with_old_shares
from simgraph.jobs.status import next_step
from simgraph.models.registry import check_model
from simgraph.models.related import MOST_SHARERS
from simgraph.network.network import NOBODY, NONE
from simgraph.store import lookup, state

_DEFAULTS = FeedOptions()


def recommend(home: Home, user: str, limit: int = 10, options: FeedOptions = _DEFAULTS) -> dict[str, Any]:
    """List the live posts to show a user.

    Items carry the post's text and its author's name too, for a person to read.
    """
    if not 0 <= (options.explore or 0) <= 1:
        raise InvalidInputError(f"explore cannot be {options.explore}. Give a number from 0 to 1.")
    model = _model_of(home, options)
    found = ask_server(home.settings, "recommend", user=user, limit=limit, options=options._asdict())
    found = found or _from_engine(home, user, model, lambda engine: feed_from(engine, user, limit, options))
    if found["explores_in_vain"]:
        progress.note(
            f"{user!r} is in no bubble, so exploring changes nothing. `simadmin bubbles` finds them."
        )
    answer = _with_texts(home, found["items"])
    if not answer["items"]:
        why = _why_no_neighbors(home, user, found["neighbors"]) if model == "simgraph" else _why_nothing(home)
        answer["hint"] = why or _why_no_posts(user, model, options)
    return answer | {"caught_up": found["caught_up"]}


def feed_from(engine: Engine, user: str, limit: int, options: FeedOptions) -> dict[str, Any]:
    """Give the part of `recommend` that takes an engine, in a command or in a server."""
    pipeline, request = engine.request(user, options)
    ranking = pipeline.rank(request._replace(depth=max(limit, request.depth), enough=limit))
    number = request.post_filter.user
    return {
        "items": pipeline.items(request.post_filter, ranking.part(slice(limit))),
        "caught_up": ranking.is_all_filler,
        "explores_in_vain": bool(request.explore and engine.state.network.bubble[number] == NONE),
        "neighbors": engine.state.scores.graph.influencers.size(number),
    }


def more_like(
    home: Home, post: str, user: str | None, limit: int = 10, options: FeedOptions = _DEFAULTS
) -> dict[str, Any]:
    """List the live posts most like a post, for a user or for anyone."""
    require_room(home, "recommend")
    engine, _ = load_engine(home, also=[post], reader=user or "")
    answer = _with_texts(home, engine.related(post, user, limit, options, old_retweeters(home, engine, post)))
    hint = f"No live post has the words or the retweeters of {post!r}."
    return answer if answer["items"] else answer | {"hint": _why_nothing(home) or hint}


def old_retweeters(home: Home, engine: Engine, post: str) -> list[str]:
    """Read who last retweeted a post whose shares have left memory. For any other, give no one."""
    return lookup.retweeters(home.database, post, MOST_SHARERS) if engine.is_past(post) else []


def _with_texts(home: Home, items: list[Item]) -> dict[str, Any]:
    posts = lookup.posts(home.database, (item["post"] for item in items))
    names = lookup.names(home.database, {account for item in items for account in item["because"]})
    return {"items": [item | posts.get(item["post"], {}) for item in items], "names": names}


def _why_no_posts(user: str, model: str, options: FeedOptions) -> str:
    if options.hashtag is not None or options.topic is not None:
        return f"No live post that {user!r} may see is on that subject. `simadmin topics` finds the topics."
    advice = "Import newer posts." if model == "feed" else "Try `--model feed`, which has other sources too."
    return f"No live post that {user!r} may see has a score from {model}. {advice}"


def similar(home: Home, user: str, limit: int = 10) -> dict[str, Any]:
    """List the users most like a user."""
    engine, _ = load_engine(home, span="live", edges_of=user)
    if items := engine.similar(user, limit):
        return _named(home, items)
    why = _why_no_neighbors(home, user, engine.state.scores.graph.influencers.size(engine.user_number(user)))
    return {"items": [], "hint": why or f"All who are similar to {user!r} are blocked, muted or opted out."}


def audience(home: Home, post: str, limit: int = 10, groups: Collection[str] = ()) -> dict[str, Any]:
    """List the users most likely to share a post."""
    engine, _ = load_engine(home, span="live", also=[post], reader="")
    number = engine.post_number(post)
    engine.state.scores.solve(number)
    if items := engine.audience(post, limit, groups):
        return _named(home, items)
    if reason := engine.filter_for(NOBODY, groups=groups).why_not(number):
        return {"items": [], "hint": _why_nothing(home) or f"{REASONS[reason]} Choose another post."}
    if not engine.state.window.sharers.size(number):
        return {"items": [], "hint": f"Nobody has shared {post!r} yet. Choose a post with retweets or likes."}
    hint = (
        f"No one else is similar to those who shared {post!r}. Try `simadmin rebuild --candidates cosharers`."
    )
    return {"items": [], "hint": _why_nothing(home) or hint}


def explain(home: Home, user: str, post: str, options: FeedOptions = _DEFAULTS) -> dict[str, Any]:
    """Say why a user is, or is not, shown a post."""
    model = _model_of(home, options)
    found = ask_server(home.settings, "explain", user=user, post=post, options=options._asdict())
    return found or dict(
        _from_engine(home, user, model, lambda engine: explain_to(engine, user, post, options), [post])
    )


def _model_of(home: Home, options: FeedOptions) -> str:
    """Name the model that a request is for. Like any use of the database, this starts and migrates it."""
    feed = feeds.named(home, options.feed)
    check_model(model := options.model or feed.model)
    return model


def _from_engine[Answer](
    home: Home, user: str, model: str, answer: Callable[[Engine], Answer], also: Sequence[str] = ()
) -> Answer:
    """Load an engine with what a model needs for one user, propagate its shares, and ask it."""
    if model != "simgraph":
        require_room(home, "recommend")
    engine, _ = load_engine(home, span="live" if model == "simgraph" else "recent", also=also, reader=user)
    settle(engine.state)
    return with_old_shares(home, engine.state, partial(answer, engine))


def _named(home: Home, items: Sequence[Any]) -> dict[str, Any]:
    names = lookup.names(home.database, (item["user"] for item in items))
    return {"items": [item | {"name": names.get(item["user"])} for item in items]}


def _why_nothing(home: Home) -> str | None:
    return next_step(state.totals(home.database), state.read_state(home.database), home.settings.lifetime)


def _why_no_neighbors(home: Home, user: str, neighbors: int) -> str | None:
    if why := _why_nothing(home):
        return why
    if neighbors:
        return None
    if not lookup.has_shared(home.database, user):
        return (
            f"{user!r} has shared nothing, so no one is similar. `recommend --model feed` serves such users."
        )
    return (
        f"{user!r} had no post in common with any candidate at the last rebuild. "
        "Run `simadmin rebuild`, with `--candidates cosharers` to look beyond two hops."
    )


def cold_start_warning(home: Home, user: str) -> str | None:
    """Word a warning that no user has this id, or return None if one has."""
    if lookup.names(home.database, [user]):
        return None
    warning = f"No user has the id {user!r}, so this is a new user's feed."
    owner = _owner_of_handle(home, user)
    return f"{warning} The id of {owner[1]} is {owner[0]}." if owner else warning


def refuse_handle(home: Home, user: str) -> None:
    """Raise for a text that is no one's id but someone's handle: a program would not see a warning."""
    if not lookup.names(home.database, [user]) and (owner := _owner_of_handle(home, user)):
        raise InvalidInputError(f"{user!r} is a handle. Pass that user's id, {owner[0]!r}.")


def _owner_of_handle(home: Home, text: str) -> tuple[str, str] | None:
    """Find the user whose handle this is, and return the id and the handle."""
    with suppress(UnavailableError):  # on a very large network, the search is given up
        for id_, handle in lookup.search_users(home.database, text, 1).items():
            if handle.removeprefix("@").lower() == text.removeprefix("@").lower():
                return id_, handle
    return None
