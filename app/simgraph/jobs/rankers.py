"""The trained models in the form that the database keeps: a text, and a list of features."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from simgraph import progress
from simgraph.errors import InvalidInputError
from simgraph.models.accounts.blend import Recipe
from simgraph.models.feed.model import Ranker
from simgraph.store import rankers
from simgraph.store.database import Database

UNTRAINED: dict[rankers.Slot, str] = {"ranker": "the fixed blend", "blend": "the fixed mix"}

_Model = TypeVar("_Model")


def live_ranker(database: Database) -> Ranker | None:
    """Load the feed's ranker, if one serves."""
    return _live(database, "ranker", Ranker)


def live_recipe(database: Database) -> Recipe | None:
    """Load who-to-follow's trained settings, if any serve."""
    return _live(
        database, "blend", lambda text, features: Recipe(**json.loads(text), features=tuple(features))
    )


def text_of(model: Ranker | Recipe) -> str:
    if isinstance(model, Ranker):
        return model.text
    return json.dumps({"choice": model.choice, "trees": model.trees, "with_factors": model.with_factors})


def _live(
    database: Database, slot: rankers.Slot, read: Callable[[str, Sequence[str]], _Model]
) -> _Model | None:
    """Read a slot's live model. One that this release cannot use gives way to the untrained one."""
    if (stored := rankers.live(database, slot)) is None:
        return None
    try:
        return read(stored.text, stored.features)
    except InvalidInputError as error:
        progress.note(f"{UNTRAINED[slot].capitalize()} serves for now. {error}")
        return None
