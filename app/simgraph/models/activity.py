"""What one reader has shared or otherwise engaged with."""

from typing import NamedTuple

import numpy as np

from simgraph.models.posts import Context
from simgraph.models.settings import EngagementWeights
from simgraph.network.arrays import Floats, Numbers


class Activity(NamedTuple):
    """Distinct posts, each with the time and the weight of the reader's act. A share weighs 1."""

    posts: Numbers
    times: Floats
    weights: Floats


def activity_of(context: Context, user: int, weights: EngagementWeights) -> Activity:
    shared = context.network.share_index()[0]
    own = Activity(shared.keys(user), shared.values(user), np.ones(shared.size(user)))
    if not context.engagements.has_any(user):
        return own
    posts, _, times, strengths = context.engagements.by(user, weights)
    is_new = ~shared.has(user, posts)
    own.weights[own.posts.searchsorted(posts[~is_new])] = np.maximum(strengths[~is_new], 1)
    return Activity(
        np.append(own.posts, posts[is_new]),
        np.append(own.times, times[is_new]),
        np.append(own.weights, strengths[is_new]),
    )
