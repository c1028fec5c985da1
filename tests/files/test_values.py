import csv
import io

import pytest

from simgraph.errors import InvalidInputError
from simgraph.files.formats import delimited
from simgraph.network.text import MAX_ID_LENGTH, MAX_TEXT_LENGTH

MOMENT = 1_600_623_240  # 2020-09-20 17:34 UTC
SPELLINGS = [
    "1600623240",
    "1600623240.75",
    "1600623240999",
    "1600623240000000",
    "1600623240000000000",
    "1,600,623,240",
    "1.600623240E+09",
    "2020-09-20T17:34:00Z",
    "2020-09-20T23:04:00.123456789+05:30",
    "2020-09-20 17:34:00",
    "2020-09-20 10:34:00-07",
    "2020-09-20 17:34:00 UTC",
    "20200920T173400Z",
    " 2020/9/20 17:34 ",
    "Sun Sep 20 17:34:00 +0000 2020",
    "Sun, 20 Sep 2020 17:34:00 GMT",
    "September 20, 2020 5:34 PM",
    "20 Sep 2020 17:34",
    "20.09.2020 17:34",
]


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def shares(times):
    return {"a.csv": table(["user", "post", "time"], *(["u", f"p{i:02}", t] for i, t in enumerate(times)))}


def test_every_spelling_of_a_time_gives_the_same_second(read):
    result = read(shares(SPELLINGS))
    assert result.rejects == []
    assert [row["time"] for row in result["retweets"]] == [MOMENT] * len(SPELLINGS)


@pytest.mark.parametrize("times", [["9/20/2020 5:34 PM", "10/2/2020"], ["20/09/2020 17:34", "02/10/2020"]])
@pytest.mark.parametrize("block", [16, 1000])
def test_one_clear_date_settles_the_order_of_its_column(read, monkeypatch, times, block):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", block)
    assert [row["time"] for row in read(shares(times))["retweets"]] == [MOMENT, 1_601_596_800]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/01/2020", "01/02/2020"], "line 3: time '01/02/2020' could have the day or the month first"),
        (["20/09/2020", "09/20/2020"], "line 3: .* another order"),
        (["9/20/20 5:34"], "day, month and year in doubt"),
        (["1.60062E+12"], "rounded by a spreadsheet"),
        (["44094.5", "44095"], "count of days"),
        (["20200920"], "YYYYMMDD"),
    ],
)
def test_times_in_doubt_are_refused(read, times, message):
    with pytest.raises(InvalidInputError, match=message):
        read(shares(times))


def test_rows_with_a_bad_time_are_rejected(read):
    bad = {
        "": "time is empty",
        "NULL": "time is empty",
        "1700000301": "in the future",
        "253402300799": "in the future",
        "9" * 400: "in the future",
        "9999-01-01": "time '9999-01-01'",
        "1960-01-01": "before 1970",
        **dict.fromkeys(
            ["now", "2020-09", "2020-02-30", "-5", "0x10", "2020-09-20 17:34 EST"], "is not Unix"
        ),
    }
    result = read(shares([*bad, "1700000300", "5"]))
    assert [row["time"] for row in result["retweets"]] == [1_700_000_300, 5]
    assert all(part in result.reasons[line] for line, part in enumerate(bad.values(), start=2))


def test_ids_are_kept_exactly(read):
    ids = [
        "007",
        "7",
        "NA",
        "null",
        "1.0",
        "1e5",
        "1,000",
        "'=1",
        "1307553596154798082",
        "at://did:plc:x/a/3k",
    ]
    result = read({"a.csv": table(["follower", "followee"], *([id_, "7"] for id_ in ids))})
    assert [row["user"] for row in result["users"]] == sorted(ids)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["12", "1.3E+18"], r"line 3: follower '1.3E\+18' is an id that a spreadsheet"),
        (["1,30755E+18"], "rounded"),
        (["12.0", "13.0"], "decimal number"),
        (["12", "1,234,567"], "thousands separators"),
    ],
)
def test_damaged_ids_are_refused(read, ids, message):
    with pytest.raises(InvalidInputError, match=message):
        read({"a.csv": table(["follower", "followee"], *([id_, "x"] for id_ in ids))})


def test_each_bad_value_has_its_reason(read):
    result = read(
        {
            "a.csv": table(
                ["post", "author", "time", "text", "hidden"],
                ["é" * MAX_ID_LENGTH, "", 1, "é" * MAX_TEXT_LENGTH, "No"],
                ["p" * (MAX_ID_LENGTH + 1), "u", 1, "", ""],
                ["p", "u", 1, "t" * (MAX_TEXT_LENGTH + 1), ""],
                ["p", "#N/A", 1, "", ""],
                ["p", "u", 1, "", "{maybe}"],
                [" ", "u", 1, "", ""],
                ["p", "u", "", "", ""],
                ["post", "author", "time", "text", "hidden"],
            )
        }
    )
    assert list(result.reasons.values()) == [
        "post is over 512 characters",
        "text is over 30,000 characters",
        "author is the spreadsheet error '#N/A'",
        "hidden '{maybe}' is not true or false",
        "post is empty",
        "time is empty",
        "the header is repeated",
    ]
    assert (result.summary.rows["posts"], result.summary.rejected) == (1, 7)


def test_weights(read):
    weights = ["2", "0,5", "1e-3", "", "n/a", "1,234", "inf", "1e999"]
    result = read({"a.csv": table(["source", "target", "weight"], *(["a", *w] for w in enumerate(weights)))})
    assert [row.get("weight") for row in result["follows"]] == [2, 0.5, 0.001, None, None]
    assert list(result.reasons) == [7, 8, 9]


def test_hashtags_are_spelled_as_in_texts(read):
    result = read({"a.csv": "user,hashtag\nu,#ΟΔΟΣ\nu,Neo4j\nu,neo4j\nu,#\nu,a;b"})
    assert result["users"] == [{"user": "u", "hashtags": ["neo4j", "οδος"]}]
    assert list(result.reasons) == [5, 6]
