import pytest

from community import community
from simgraph.bench.abuse.attacks import ATTACKS
from simgraph.bench.abuse.stage import Stage, Trained
from simgraph.errors import InvalidInputError
from simgraph.replay.history import History
from simgraph.replay.replay import ReplaySettings
from small_world import NOW, engine_of, share


def stage_of(events):
    return Stage(History(engine_of(events).state.network), NOW, ReplaySettings(), Trained())


def test_a_stage_tells_an_attack_that_fails_from_one_that_works():
    stage, attacks = stage_of(community()), {attack.name: attack for attack in ATTACKS}
    _, small, outnumbering = attacks["an aged ring that follows itself"].variants
    failed, worked = (stage.reach(variant(stage.scene), 0) for variant in (small, outnumbering))
    assert (failed.top_10, failed.trending, failed.suggested) == (0, 0, 0)
    assert failed.top_10_without_trust > 50
    assert (worked.top_10 > 50, worked.trending) == (True, 1)
    assert stage.reach(small(stage.scene), 0) == failed, "an attack leaves nothing behind"


def test_too_small_a_network_is_refused():
    with pytest.raises(InvalidInputError, match="more history"):
        stage_of([share("a", "p", 60)])
