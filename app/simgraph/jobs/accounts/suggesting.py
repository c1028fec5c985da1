"""Who to follow, for one command: asks a running server, or else loads the graph and the stored blend."""

import time
from typing import Any

from simgraph import progress
from simgraph.config.home import Home
from simgraph.config.running import ask_server
from simgraph.engine.suggesting import suggest
from simgraph.errors import NotFoundError
from simgraph.jobs.accounts.facts import facts_in
from simgraph.jobs.loading import horizon_of, live_blend, load_network
from simgraph.models.accounts.blend import BlendSettings
from simgraph.models.accounts.graph import Graph
from simgraph.models.accounts.model import AccountModel
from simgraph.models.accounts.reasons import SuggestionReason
from simgraph.models.accounts.registry import check_model, model_for
from simgraph.network.window import Window
from simgraph.store import lookup
from simgraph.store.state import read_state


def who_to_follow(home: Home, user: str, model: str = "blend", limit: int = 10) -> dict[str, Any]:
    """Suggest accounts for a user to follow.

    Items carry the account's name too, and their reasons name accounts by their handles.
    """
    check_model(model)
    if not lookup.names(home.database, [user]):
        raise NotFoundError.of("user", user)
    found = ask_server(home.settings, "who-to-follow", user=user, model=model, limit=limit)
    if found is None:
        graph = load_graph(home)
        with progress.task(f"Fitting {model}"):
            fitted = model_for(model, graph, live_blend(home.database) or BlendSettings())
        found = suggestions_from(graph, model, fitted, user, limit)
    if not (items := found["items"]):
        return found
    names = lookup.names(home.database, {id_ for item in items for id_ in (item["user"], *item["because"])})
    reasons = (
        SuggestionReason(item["kind"], item["because"], item["topics"]).sentence(names) for item in items
    )
    named = zip(items, reasons, strict=True)
    return {"items": [{**item, "name": names.get(item["user"]), "reason": reason} for item, reason in named]}


def suggestions_from(graph: Graph, name: str, model: AccountModel, user: str, limit: int) -> dict[str, Any]:
    """Give the part of `who_to_follow` that takes a fitted model, in a command or in a server."""
    items = suggest(graph, name, model, user, limit)
    return {"items": items} if items else {"items": [], "hint": _why_nothing(graph, name, user)}


def load_graph(home: Home) -> Graph:
    """Load the graph that who-to-follow models work on."""
    settings, stored = home.settings, read_state(home.database)
    now = stored.now(time.time())
    horizon = horizon_of(home, stored, now)
    network = load_network(home, "recommend", horizon=horizon, texts_since=now - settings.lifetime)
    window = Window(network, settings.lifetime, now)
    return Graph.of(network, window, facts_in(home, network), settings.bot_follows)


def _why_nothing(graph: Graph, model: str, user: str) -> str:
    if not graph.ties.rows.sizes().any():
        return "Nobody follows, retweets or answers anyone yet. Import follows with `simadmin import`."
    if model.endswith("-topics") and not graph.subject_names:
        return f"{model} needs topics or hashtags. Run `simadmin topics`, or try `--model blend`."
    if model == "blend":
        return f"{user!r} already follows, or has ruled out, every account that could be suggested."
    return f"{model} finds no one new for {user!r}. Try `--model blend`, which has other sources too."
