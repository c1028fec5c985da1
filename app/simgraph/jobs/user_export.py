"""The export of one user's data, inferred data included."""

from pathlib import Path
from typing import Any

import orjson

from simgraph.config.home import Home
from simgraph.config.sizing import require_room
from simgraph.engine.inferences import Inferences, inferences_about
from simgraph.errors import InvalidInputError
from simgraph.jobs.loading import load_engine, settle
from simgraph.network.terms import words_by_checksum
from simgraph.store import topics
from simgraph.store.account_data import account_data


def export_user(home: Home, user: str) -> dict[str, Any]:
    """Load an engine, and give all that is held or inferred about a user."""
    require_room(home, "recommend")
    engine, _ = load_engine(home, reader=user)
    engine.user_number(user)
    settle(engine.state)
    return user_data(home, user, inferences_about(engine, user, home.settings.prob_per_user))


def user_data(home: Home, user: str, inferred: Inferences) -> dict[str, Any]:
    """Join what the database holds about a user to what an engine has inferred."""
    held, texts = account_data(home.database, user, inferred.profile_posts)
    words = words_by_checksum([*texts, *inferred.interests])
    terms = zip(inferred.profile.terms.tolist(), inferred.profile.weights.tolist(), strict=True)
    interests = [{"term": words[term], "weight": weight} for term, weight in terms if term in words]
    more = {"interests": interests, "topics": topics.of_user(home.database, user)}
    return held | {"inferred": inferred.facts | more}


def save_user_data(data: dict[str, Any], folder: Path) -> Path:
    """Write a user's data to `user.json` in a folder, and give that file."""
    folder.mkdir(parents=True, exist_ok=True)
    if (file := folder / "user.json").exists():
        raise InvalidInputError(f"{file} exists already. Name another folder.")
    file.write_bytes(orjson.dumps(data, option=orjson.OPT_INDENT_2))
    return file
