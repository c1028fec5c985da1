import bz2
import csv
import gzip
import io
import json
import lzma
import random
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from simgraph.errors import InvalidInputError
from simgraph.files.formats import delimited, json_lines

BIG = 1307553596154798082
CLEAN = f"user,post,time\n007,{BIG},1600000000\nNA,5,1600000001\n"
RETWEETS = [
    {"source": "007", "target": str(BIG), "time": 1_600_000_000},
    {"source": "NA", "target": "5", "time": 1_600_000_001},
]
FRAME = pd.DataFrame({"user": ["007", "NA"], "post": [BIG, 5], "time": [1_600_000_000, 1_600_000_001]})
DATED = FRAME.assign(time=pd.to_datetime(FRAME["time"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo"))


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


SHEET = [
    ["Shares in September"],
    [],
    [None, "User", "Post", "Time"],
    [None, "007", str(BIG), datetime(2020, 9, 13, 12, 26, 40), "a note"],
    [],
    [None, "NA", 5, 1_600_000_001],
]
SAVED = {
    "plain.csv": CLEAN,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "windows.CSV": "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "padded.csv": CLEAN.replace(",", ", ").replace(" 5", ' "5"'),
    "gaps.csv": "A title,,\n\n" + CLEAN.replace("\n", ",\n,,,\n  \n"),
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "a.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "a.zip": zipped({"in/a.csv": CLEAN, "__MACOSX/in/._a.csv": b"\0\5", "README.md": "Hello"}),
    "a.jsonl": FRAME.to_json(orient="records", lines=True),
    "a.parquet": FRAME.to_parquet(),
    "dated.parquet.gz": gzip.compress(DATED.astype({"user": "category"}).to_parquet()),
    "a.xlsx": workbook(Notes=[["Made by us"]], Data=SHEET),
    "workbook.zip": zipped({"a.xlsx": workbook(Data=SHEET)}),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(read, name):
    result = read({name: SAVED[name]})
    assert (result["retweets"], result.summary.rejects) == (RETWEETS, None)


@pytest.mark.parametrize(
    "frame", [FRAME, DATED, FRAME.set_index("user"), FRAME.assign(post=pd.Series([BIG, 5.0], dtype=object))]
)
def test_frames_are_read_like_files_of_that_name(read, frame):
    assert read({"likes": frame})["likes"] == RETWEETS


def test_an_id_column_with_gaps_is_read_while_its_floats_are_exact(read):
    posts = pd.DataFrame({"post": [1, 2], "author": "u", "time": 5, "reply_to": [None, 1]})
    assert [row.get("reply_to") for row in read({"posts": posts})["posts"]] == [None, "1"]


@pytest.mark.parametrize(
    "inputs",
    [
        {"a": FRAME.astype({"post": float})},
        {"a": FRAME.assign(post=2**24 + 1).astype({"post": "float32"})},
        {"a.jsonl": '{"user": "u", "post": 1.3e18, "time": 1}'},
        {"a.xlsx": workbook(Data=[["user", "post", "time"], ["u", 1234567890123456, 1]])},
    ],
)
def test_numbers_that_lost_digits_are_refused(read, inputs):
    with pytest.raises(InvalidInputError, match="has rounded"):
        read(inputs)


UNREADABLE = {
    "cut.csv.gz": (gzip.compress(CLEAN.encode() * 50)[:-20], "cannot read it"),
    "cut.csv.zst": (SAVED["a.csv.zst"][:-5], "cannot read it"),
    "cut.parquet": (SAVED["a.parquet"][:-20], "cannot read it"),
    "cut.xlsx": (SAVED["a.xlsx"][:-200], "cannot read it"),
    "false.xlsx": (zipped({"a": "b"}), "not an Excel workbook"),
    "notes.xlsx": (workbook(Notes=[["a", "b"]]), "cannot tell what the columns 'a, b'"),
    "latin.csv": ("user,handle\n1,Zoë\n".encode("latin-1"), "not UTF-8 text, near .*Zo"),
    "old.xls": (b"\xd0\xcf", "Save it as .xlsx"),
    "likes.json": (FRAME.to_json(orient="records"), "one JSON list"),
    "nested.jsonl": ('{"user": {"id": 1}, "post": 1, "time": 1}\n' * 2, "user holds a list or an object"),
    "nested.parquet": (FRAME.assign(post=[[1], [2]]).to_parquet(), "post holds lists"),
    "long.csv": (CLEAN + "x" * 9_000_000, "over 4,000,000 characters"),
    "long.jsonl": ("{" * 5_000_000, "over 4,000,000 characters"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_and_nothing_is_left(read, tmp_path, name):
    content, message = UNREADABLE[name]
    with pytest.raises(InvalidInputError, match=f"{name}: .*{message}"):
        read({"a.csv": CLEAN + "a bad row\n", name: content})
    assert not (tmp_path / "rejects.csv").exists()
    assert not list((tmp_path / "work").iterdir())


def test_what_is_no_table_in_a_folder_is_skipped_and_listed(read):
    others = {
        "README.csv": "Hello",
        ".hidden.csv": "x",
        "~$a.xlsx": "x",
        "chart.png": b"\x89PNG",
        "notes.txt": "Collected from Twitter to test things\nby us, in 2020\n",
        "photo": b"\xff\xd8\xff",
        "meta.json": '{\n"a": 1\n}',
        "empty.csv": "",
        "earlier.csv": "file,line,reason,row\r\n",
    }
    result = read({"a.csv": CLEAN, "more/b.csv": "user,handle\nx,y", **others})
    assert (result["retweets"], len(result.summary.files)) == (RETWEETS, 1)
    assert {name.replace("\\", "/").split("/")[-1] for name in result.summary.skipped} == {*others, "more"}


def test_paths_without_tables_are_refused(read, folder_of):
    folder = folder_of({"train/a.csv": CLEAN})
    with pytest.raises(InvalidInputError, match=r"(?s)Found no table.*train: a folder"):
        read([folder])
    with pytest.raises(InvalidInputError, match="nowhere does not exist"):
        read([folder / "nowhere"])


def test_a_folder_an_archive_or_a_sheet_can_name_the_kind(read, folder_of):
    folder = folder_of(
        {"likes/part-0.csv": CLEAN, "seen.zip": zipped({"a.csv": CLEAN}), "b.xlsx": workbook(Likes=SHEET)}
    )
    kinds = [table.kind for table in read([folder / "likes", folder, folder / "seen.zip"]).summary.files]
    assert kinds == ["likes", "likes", "seen"]


def test_an_empty_parquet_file_is_a_table_with_no_rows(read):
    pq.write_table(pa.Table.from_pandas(FRAME).slice(0, 0), content := io.BytesIO())
    assert [(table.kind, table.rows) for table in read({"a.pq": content.getvalue()}).summary.files] == [
        ("retweets", 0)
    ]


@pytest.mark.parametrize("block", [40, 300, 100_000])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_bad_rows_are_found_on_their_true_lines_in_blocks_of_any_size(read, monkeypatch, block, ending):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", block)
    chance = random.Random(block)
    text, good, bad = f"Title{ending}post,author,time,text{ending}", {}, []
    for post in range(120):
        body = chance.choice(["plain"] * 8 + ["two\nlines", 'a "b",\r\n\nc', "nul\0l", " x "])
        row = [f"p{post:03}", "u", 1, body]
        fault = chance.choice([None] * 6 + [[], row[:2], [*row, "more"], [*row[:2], "soon", body]])
        if fault is None:
            good[row[0]] = body
        elif fault:
            bad.append(len(text.splitlines()) + 1)
        csv.writer(line := io.StringIO()).writerow(row if fault is None else fault)
        text += line.getvalue().removesuffix("\r\n") + ending
    result = read({"a.csv": text})
    assert {row["post"]: row["text"] for row in result["posts"]} == good
    assert list(result.reasons) == bad


def test_a_stray_quote_costs_only_its_own_line(read):
    result = read(
        {"a.csv": 'post,author,time,text\n1,u,1,"open\n2,u,1,b\n3,u,1,"c\nd"\n4,u,1,"open\n5,u,1,e'}
    )
    assert [row["text"] for row in result["posts"]] == ["b", "c\nd", "e"]
    assert list(result.reasons) == [2, 6]


def test_a_tsv_may_leave_its_quotes_bare(read):
    result = read({"a.tsv": 'post\tauthor\ttime\ttext\n1\tu\t1\t"Hi" she said\n2\tu\t1\t"open\n3\tu\t1\tc\n'})
    assert [row["text"] for row in result["posts"]] == ['"Hi" she said', '"open', "c"]


@pytest.mark.parametrize("block", [1, 100_000])
def test_a_broken_json_line_costs_only_itself_and_keys_may_come_late(read, monkeypatch, block):
    monkeypatch.setattr(json_lines, "CHUNK_CHARACTERS", block)
    row = {"user": "u", "post": 1, "time": 1}
    lines = [row, "", '{"user":', "[1]", "[" * 100_000, row | {"user": "\ud83d"}, row | {"post": [1]}]
    lines += [{"x": 1}, row | {"post": 2, "author": "a"}]
    result = read({"a.jsonl": "\n".join(x if isinstance(x, str) else json.dumps(x) for x in lines)})
    assert list(result.reasons) == [3, 4, 5, 6, 7, 8]
    assert [row.get("cited_author") for row in result["posts"]] == [None, "a"]


def test_the_rejects_file_holds_no_formula(read):
    (row,) = read({"a.csv": CLEAN + "=1+1,p\n"}).rejects
    assert (row["line"], row["row"]) == ("4", "'=1+1,p,")
    assert row["file"].endswith("a.csv")


def test_the_rejects_file_replaces_only_an_earlier_one(read, tmp_path):
    for _ in range(2):
        assert len(read({"a.csv": CLEAN + "bad\n"}).rejects) == 1
    (tmp_path / "rejects.csv").write_text("precious")
    with pytest.raises(InvalidInputError, match="holds something else"):
        read({"a.csv": CLEAN + "bad\n"})
    assert (tmp_path / "rejects.csv").read_text() == "precious"


@pytest.mark.parametrize("note", ["```", "Exported on Monday", "#end", "---"])
@pytest.mark.parametrize("handle", ["ann", '"ann"'])
def test_a_note_in_a_table_of_users_is_no_user(read, note, handle):
    result = read({"users.csv": f"user,handle\na,{handle}\nbare-id\nAnn Lee,\n{note}\n"})
    assert [row["user"] for row in result["users"]] == ["Ann Lee", "a", "bare-id"]
    assert list(result.reasons) == [5]


NOTED = {
    "bare.csv": "user,handle\nann,a\nbo,\nConfidential\n",
    "below-a-gap.csv": "user,handle\nann,a\nbo,\n,\nConfidential,\n",
    "numbered.csv": "user_id,screen_name\nann1,a\nbo2,\nConfidential,\n",
    "users.csv": "user\nann1\nbo2\n\nConfidential\n",
    "sheet.xlsx": workbook(Data=[["user", "handle"], ["ann1", "a"], ["bo2"], ["Confidential"]]),
}


@pytest.mark.parametrize("name", NOTED)
def test_one_word_under_a_table_of_users_is_no_user(read, name):
    result = read({name: NOTED[name]})
    assert [row["user"].rstrip("12") for row in result["users"]] == ["ann", "bo"]
    assert [row["row"].rstrip(",") for row in result.rejects] == ["Confidential"]


def test_units_and_totals_are_no_users(read):
    result = read({"users.csv": "user,handle,age\n-,-,years\n1,a,30\n2,b,40\nTotal,,70\n"})
    assert ([row["user"] for row in result["users"]], list(result.reasons)) == (["1", "2"], [2, 5])


@pytest.mark.parametrize("text", ["user,handle\n1,a\n2\n", "user,handle\n1,a\nbo,\n", "user\nann\n\nbo\n"])
def test_a_last_user_needs_no_handle(read, text):
    assert len(read({"users.csv": text})["users"]) == 2


def test_half_a_surrogate_pair_costs_no_post(read):
    post = {"post": 1, "author": "u", "time": 1, "text": "\U0001f600 \\ud83d \ud83d"}
    assert read({"a.jsonl": json.dumps(post)})["posts"][0]["text"] == "\U0001f600 \\ud83d \ufffd"


@pytest.mark.parametrize("damage", [b'<row r="x"', b'<row r="99999999999"'])
def test_a_damaged_sheet_is_refused(read, damage, monkeypatch):
    monkeypatch.setattr("simgraph.files.formats.workbook._MOST_ROWS", 1000)
    whole, content = zipfile.ZipFile(io.BytesIO(workbook(retweets=SHEET))), io.BytesIO()
    with zipfile.ZipFile(content, "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b'<row r="6"', damage))
    with pytest.raises(InvalidInputError, match="damaged after row"):
        read({"a.xlsx": content.getvalue()})
