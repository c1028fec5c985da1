"""The export of one user's data, inferred data included."""

from pathlib import Path
from typing import Any

import orjson

from simgraph.config.home import Home
from simgraph.config.sizing import require_room
from simgraph.engine.engine import Engine
from simgraph.engine.inferences import Inferences, inferences_about
from simgraph.errors import InvalidInputError, NotFoundError
from simgraph.jobs.loading import load_engine, settle
from simgraph.jobs.page_export import experiments_of, pages_of
from simgraph.store import topics
from simgraph.store.account_data import account_data


def export_user(home: Home, user: str) -> dict[str, Any]:
    """Load an engine, and give all that is held or inferred about a user."""
    require_room(home, "recommend")
    engine, _ = load_engine(home, reader=user)
    if engine.state.network.find_user(user) is not None:
        settle(engine.state)
    return user_data(home, user, inferred_by(engine, user, home.settings.prob_per_user))


def inferred_by(engine: Engine, user: str, prob_length: int) -> Inferences | None:
    """Give what an engine has inferred about a user, or None if no event has named them."""
    is_known = engine.state.network.find_user(user) is not None
    return inferences_about(engine, user, prob_length) if is_known else None


def user_data(home: Home, user: str, inferred: Inferences | None) -> dict[str, Any]:
    """Join what the database holds about a user to what an engine has inferred.

    Of a user whom no event has named, it may still hold the pages that they were served.
    """
    served = {"pages": pages_of(home, user), "experiments": experiments_of(home, user)}
    if inferred is None:
        if not any(served.values()):
            raise NotFoundError.of("user", user)
        return {"user": user, **served}
    held, texts = account_data(home.database, user, inferred.profile_posts)
    more = {"interests": inferred.interest_words(texts), "topics": topics.of_user(home.database, user)}
    return held | served | {"inferred": inferred.facts | more}


def save_user_data(data: dict[str, Any], folder: Path) -> Path:
    """Write a user's data to `user.json` in a folder, and give that file."""
    folder.mkdir(parents=True, exist_ok=True)
    if (file := folder / "user.json").exists():
        raise InvalidInputError(f"{file} exists already. Name another folder.")
    file.write_bytes(orjson.dumps(data, option=orjson.OPT_INDENT_2))
    return file
