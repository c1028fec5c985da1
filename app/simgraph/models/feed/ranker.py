"""The feed's trained trees."""

from collections.abc import Sequence

from simgraph.errors import InvalidInputError
from simgraph.models.feed.signals import FEATURES
from simgraph.models.trees import Trees


class Ranker(Trees):
    """Its output is the logarithm of the factor by which a post's blend is to be multiplied."""

    def __init__(self, text: str, features: Sequence[str]) -> None:
        if unknown := [feature for feature in features if feature not in FEATURES]:
            raise InvalidInputError(
                f"The ranker reads {unknown[0]!r}, which this version lacks. Run `simadmin train` again."
            )
        self.text, self.features = text, list(features)
        super().__init__(text, [FEATURES.index(feature) for feature in features])
