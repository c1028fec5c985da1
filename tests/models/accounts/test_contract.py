"""What holds for every who-to-follow model."""

from typing import get_args

import pytest

from models.accounts.circles import NOW, World, circles
from simgraph.choices import AccountModelName
from simgraph.errors import NotFoundError
from simgraph.models.accounts.registry import MODELS
from simgraph.network.events import Event

FOLLOWS = circles()
HASHTAGS = [(user, f"#{user[0]}") for user, _ in FOLLOWS]

every_model = pytest.mark.parametrize("model", MODELS)


def test_the_fronts_offer_every_model():
    assert set(get_args(AccountModelName)) == set(MODELS)


@every_model
def test_a_model_finds_the_circle_and_obeys_the_filter_at_once(model):
    world = World(FOLLOWS, hashtags=HASHTAGS)
    found = world.scores("a0", model)
    assert list(found.values()) == pytest.approx(sorted(found.values(), reverse=True))
    assert not found.keys() & {"a0", *(b for a, b in FOLLOWS if a == "a0")}
    if model != "popular":
        assert {user[0] for user in list(found)[:3]} == {"a"}

    def best():
        return next(iter(world.scores("a0", model)), None)

    gone = []
    for kind in ("follow", "block", "mute", "dismiss", "blocked by", "opt_out", "delete_user"):
        gone.append(best() or f"nobody{len(gone)}")
        if kind in ("blocked by", "opt_out", "delete_user"):
            world.send(kind.replace("ed by", ""), gone[-1], "a0")
        else:
            world.send(kind, "a0", gone[-1])
        items = world.items("a0", model)
        assert not {item["user"] for item in items} & set(gone)
    assert not {name for item in items for name in item["because"]} & set(gone[1:3] + gone[4:])

    for number in range(100):  # past the room that the arrays had
        world.send("user", f"new{number}")
    assert len(world.items("new99", model, 5)) == 5
    world.send("follow", "new99", "b1")
    assert "b1" not in world.scores("new99", model)
    with pytest.raises(NotFoundError):
        world.items("stranger", model)


@every_model
def test_a_network_of_one_or_two_is_no_failure(model):
    assert World(events=[Event("user", NOW, "a")]).items("a", model) == []
    assert World([("a", "b")], hashtags=[("a", "#x")]).items("a", model) == []
