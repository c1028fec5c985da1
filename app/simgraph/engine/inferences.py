"""What the engine has inferred about one user, in a form that tells nothing of anyone else's private acts."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from simgraph.engine.engine import Engine
from simgraph.engine.prob import best_posts
from simgraph.models.activity import activity_of
from simgraph.models.content import Content, Profile
from simgraph.network.network import NONE
from simgraph.network.terms import words_by_checksum


class Inferences(NamedTuple):
    facts: dict[str, Any]
    profile: Profile  # its terms are checksums, whose words are in these posts and interests
    profile_posts: list[str]
    interests: tuple[str, ...]

    def interest_words(self, texts: Collection[str]) -> list[dict[str, Any]]:
        """Give the profile's terms with their weights, if these texts or the interests have their words."""
        words = words_by_checksum([*texts, *self.interests])
        terms = zip(self.profile.terms.tolist(), self.profile.weights.tolist(), strict=True)
        return [{"term": words[term], "weight": weight} for term, weight in terms if term in words]


def inferences_about(engine: Engine, user: str, prob_length: int) -> Inferences:
    state, settings, number = engine.state, engine.settings, engine.user_number(user)
    network, post_filter = state.network, engine.filter_for(number)
    activity, content = (
        activity_of(state.context, number, settings.engagement),
        Content(network, state.window),
    )
    posts, weights = content.profile_posts(number, activity, settings.content)
    interests = network.interests.get(number, ())

    # Being similar means having a post in common. To name one who only liked it would reveal the like.
    neighbors = state.scores.graph.influencers.keys(number)
    shares = network.share_index()[0] if settings.public_likes else post_filter.public_shares
    sharers, theirs, _ = shares.entries(neighbors[post_filter.may_hear_of(neighbors)])
    named = np.unique(sharers[np.isin(theirs, network.posts_shared_by(number))])
    facts = {
        # Unlike the trust that counts, this leaves out who has blocked, muted or turned down the user.
        "trust": float(state.trust.standings.earned[number]),
        "bubble": None if network.bubble[number] == NONE else int(network.bubble[number]),
        "similar_users": sorted(network.users.named(named)),
        "unnamed_similar_users": len(neighbors) - len(named),
        "predicted_posts": network.posts.named(best_posts(state, number, prob_length).posts),
    }
    profile = content.profile(posts, weights, interests, settings.content)
    return Inferences(facts, profile, network.posts.named(posts), interests)
