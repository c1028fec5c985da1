import random

import numpy as np
import pytest

from simgraph.network.ids import Ids
from simgraph.network.rows import Rows
from simgraph.network.text import hashtags_in
from slow import AWKWARD_IDS


def as_dict(rows):
    sources, keys, values = (column.tolist() for column in rows.entries())
    pairs = list(zip(sources, keys, strict=True))
    assert pairs == sorted(set(pairs))
    return dict(zip(pairs, values, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_rows_behave_as_a_dictionary_of_pairs(seed):
    draw, rows, expected = random.Random(seed), Rows(8), {}
    for _ in range(1500):
        row, key, value = draw.randrange(8), draw.randrange(60), draw.random()
        some = np.array(draw.sample(range(8), 3), np.int32)
        match draw.choices(["put", "add", "remove", "everywhere", "clear", "set"], [60, 20, 15, 2, 1, 2])[0]:
            case "put":
                rows.put(row, key, value)
                expected[row, key] = value
            case "add":
                newcomers = rows.add_to_column(some, key, np.full(3, value))
                assert newcomers.tolist() == [other for other in some if (other, key) not in expected]
                expected |= {(other, key): expected.get((other, key), 0) + value for other in some.tolist()}
            case "remove":
                rows.remove(row, key)
                expected.pop((row, key), None)
            case "everywhere":
                for block in rows.blocks():
                    rows.remove_flagged(block, np.arange(1_000) == key)
                expected = {pair: kept for pair, kept in expected.items() if pair[1] != key}
            case "set":
                keys = draw.sample(range(60), draw.randrange(12))
                rows.set_row(row, np.array(keys, np.int32), np.array(keys, float))
                expected = {pair: kept for pair, kept in expected.items() if pair[0] != row}
                expected |= {(row, new): new for new in keys}
            case "clear":
                rows.clear(row)
                expected = {pair: kept for pair, kept in expected.items() if pair[0] != row}
        assert rows.get(row, key) == expected.get((row, key))
    assert as_dict(rows) == expected
    assert as_dict(rows.below(0.5)) == {pair: value for pair, value in expected.items() if value < 0.5}
    odd = Rows.of_sorted(8, *rows.entries_among(np.arange(60) % 2 == 1))
    assert as_dict(odd) == {pair: value for pair, value in expected.items() if pair[1] % 2}
    pairs = np.array([(row, key) for row in range(8) for key in range(-1, 60)], np.int32)
    places = {pair: place for place, pair in enumerate(sorted(expected))}
    assert rows.places(*pairs.T.copy()).tolist() == [places.get(tuple(pair), -1) for pair in pairs.tolist()]
    assert as_dict(rows.transposed(60)) == {(key, row): value for (row, key), value in expected.items()}


def test_a_repeated_pair_keeps_its_smallest_value():
    assert as_dict(Rows.of(3, [2, 0, 2, 2], [5, 1, 5, 4], [9, 1, 3, 7])) == {(0, 1): 1, (2, 4): 7, (2, 5): 3}


@pytest.mark.parametrize("expected", [0, 40, 1_000])
def test_rows_from_blocks_equal_those_from_all_entries_at_once(expected):
    rng = np.random.default_rng(0)
    rows, keys, values = *rng.integers(0, 12, (2, 200), np.int32), rng.random(200)
    blocks = [(rows[own], keys[own], values[own]) for own in (rows % 3 == part for part in (2, 0, 3, 1))]
    made = Rows.of_blocks(13, expected, blocks)
    whole = Rows.of(13, rows, keys, values)
    assert as_dict(made) == as_dict(whole)
    for either in made, whole:
        either.put(0, 50, 1.0)
        either.put(12, 1, 2.0)
    assert as_dict(made) == as_dict(whole)


def test_memory_follows_what_is_held_not_what_ever_was():
    rows = Rows(10)
    for key in range(20_000):
        rows.put(key % 10, key, 0.0)
        if key % 100 == 99:
            for row in range(10):
                rows.clear(row)
    assert len(rows.arrays[1]) < 1_000


def test_ids_rank_by_code_point():
    assert Ids(AWKWARD_IDS).ranks().tolist() == [0, 2, 1, 3, 4, 5, 6, 7, 8]


def test_hashtags_are_found_in_any_script():
    assert hashtags_in("#NLP and #हिन्दी, #nlp; not a&#39;b, x/#y or #1") == ["nlp", "हिन्दी"]
