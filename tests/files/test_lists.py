import json

import pandas as pd
import pytest

from simgraph.files.lists import given_hashtags_in, interests_in


@pytest.mark.parametrize(
    "cell",
    [
        *("Tea thé", "#tea #Thé #TEA", "#tea#thé", "tea, thé", "tea;thé", "tea|thé", "{tea,NULL,thé}"),
        *('["#Tea", "th\\u00e9"]', "['tea', 'thé']", "['tea' 'thé']", 'c("tea", "thé")', "[tea, thé]"),
        '[{"start": 0, "tag": "tea"}, {"tag": "th\\u00e9"}]',
        "[{'text': 'Tea', 'indices': [0, 4]}, {'text': 'thé', 'indices': [5, 9]}]",
        "[{'name': 'tea', 'url': 'https://example.org/tags/tea'}, {'name': 'thé'}]",
    ],
)
def test_hashtags_in_any_spelling(cell):
    assert given_hashtags_in(cell) == ["tea", "thé"]


@pytest.mark.parametrize("cell", ["green tea; #C", '{"green tea",#C}', "['green tea', '#C']"])
def test_an_interest_may_have_several_words(cell):
    assert interests_in(cell) == ["green tea", "#C"]


def test_an_empty_list_removes_and_an_empty_cell_or_a_bad_one_does_not(read):
    cells = {"b": "[]", "c": "", "d": "x" * 101, "e": "['cut", "f": "[{'id': 1}]"}
    rows = [f"{user},,{cell}" for user in cells for cell in ("tea", cells[user])]
    result = read({"users.csv": "\n".join(["user,handle,interests", *rows])})
    assert [row["interests"] for row in result["users"]] == [[], *[["tea"]] * 4]
    assert list(result.reasons) == [7, 9, 11]
    assert result.reasons[9] == """interests "['cut" is a list that is not closed"""


def test_typed_formats_hold_real_lists(read, tmp_path):
    rows = [{"post": "p", "author": "u", "time": 5, "hashtags": ["A", "b c"]}]
    pd.DataFrame(rows).to_parquet(path := tmp_path / "posts.parquet")
    for inputs in ({"a.jsonl": json.dumps(rows[0])}, [path], {"posts": pd.read_parquet(path)}):
        assert read(inputs)["posts"][0]["given_hashtags"] == ["a", "b c"]
