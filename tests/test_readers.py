import gzip
import io
import json
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ingest.feeds import Column, Feed
from ingest.readers import extract_rows, text
from lake.errors import BadInput

FEED = Feed("shop", "notes", [Column("id", ["key"], True), Column("note", [], True), Column("n")])
CLEAN = 'id,note,n\n1,café,10\n2,"a, ""b""",\n'
OBJECTS = [{"id": 1, "note": "café", "n": 10}, {"id": "2", "note": 'a, "b"', "n": None}]
ROWS = [("1", "café", "10", None), ("2", 'a, "b"', None, None)]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


def parquet():
    buffer = io.BytesIO()
    pq.write_table(pa.table({"ID": [1, 2], "note": ["café", 'a, "b"'], "n": [10.0, None]}), buffer)
    return buffer.getvalue()


def broken(line):
    return (None, None, None, line)


@pytest.fixture
def read(tmp_path):
    def read(content, name="notes.dat"):
        (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        extract = extract_rows(FEED, tmp_path / "in", name, tmp_path / "out")
        rows = [tuple(row.values()) for row in pq.read_table(tmp_path / "out").to_pylist()]
        assert extract.rows == len(rows)
        return rows

    return read


SAME = {
    "csv": CLEAN,
    "no last line break": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "semicolons": 'id;note;n\n1;café;10\n2;"a, ""b""";\n',
    "tabs": 'id\tnote\tn\n1\tcafé\t10\n2\t"a, ""b"""\t\n',
    "title and empty rows": "Notes, March\n\n" + CLEAN.replace("10\n", "10\n\n,,\n"),
    "row of separators": CLEAN + ",,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("n\n", "n,\n", 1),
    "trailing separator in the rows": 'id,note,n\n1,café,10,\n2,"a, ""b""",,\n',
    "other header": 'N,extra, Note ,KEY\n10,x,café,1\n,y,"a, ""b""",2\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(notes_csv=CLEAN, readme_html="<html>"),
    "json": json.dumps(OBJECTS, indent=2),
    "json in utf-16": json.dumps(OBJECTS, ensure_ascii=False).encode("utf-16"),
    "json lines": "\r\n\n".join(map(json.dumps, OBJECTS)),
    "parquet": parquet(),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_file_gives_the_same_rows(read, form):
    assert read(SAME[form]) == ROWS


REFUSED = {
    "csv cut in a row": (CLEAN + "3,tw", "truncated"),
    "csv cut in quotes": (CLEAN + '3,"tw', "truncated"),
    "gzip cut": (SAME["gzip"][:-6], "truncated"),
    "zip cut": (SAME["zip"][:-30], "truncated"),
    "json cut in an object": (SAME["json"][:-12], "truncated"),
    "json cut after an object": (SAME["json"][:-2], "truncated"),
    "json cut after a comma": (json.dumps(OBJECTS)[:-1] + ",", "truncated"),
    "two json arrays": (SAME["json"] * 2, "not a JSON array"),
    "json lines cut": (SAME["json lines"][:-5], "truncated"),
    "parquet cut": (SAME["parquet"][:-20], "truncated"),
    "nothing": ("", "empty"),
    "another feed's csv": ("id,price\n1,2\n", "requires: note"),
    "another feed's json": ('[{"id": 1, "price": 2}]', "requires: note"),
    "web page": ("<html><body>Sign in</body></html>\n", "requires: id"),
    "column twice": ("id,note,Note\n1,a,b\n", "note twice"),
    "other encoding": (CLEAN.encode("cp1252"), "encoding: windows-1252"),
    "two files in a zip": (zipped(a_csv=CLEAN, b_csv=CLEAN), "holds 2"),
    "endless line": (CLEAN + "x" * (6 << 20), "line of over 1 MiB"),
    "long line": (CLEAN + f"3,{'x' * (1 << 20)},4\n" + CLEAN, "line of over 1 MiB"),
    "zip bomb": (zipped(a_csv=CLEAN + (f"1,{'a' * 999},3\n" * 70_000)), "200 times"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_an_unreadable_file_is_refused_with_its_name_and_the_cause(read, fault):
    content, cause = REFUSED[fault]
    with pytest.raises(BadInput, match=rf"notes\.dat was refused.*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "name"),
    [("id,note\n", "a.csv"), ("id,note", "a.csv"), ("[]", "a.json"), ("", "a.jsonl")],
)
def test_a_file_may_have_no_rows(read, content, name):
    assert read(content, name) == []


@pytest.mark.parametrize("line", ["3,short", "3,one,too,many", '3,"open,5', '3,x,"open', "3,a,5,"])
def test_a_broken_csv_line_costs_only_itself(read, line):
    assert read(CLEAN.replace("10\n", f"10\n{line}\n")) == [ROWS[0], broken(line), ROWS[1]]


def test_two_stray_quotes_do_not_swallow_the_rows_between(read):
    rows = read('id,note,n\n1,"open,1\n2,fine,2\n3,five inch",3\n')
    assert rows == [broken('1,"open,1'), ("2", "fine", "2", None), ("3", 'five inch"', "3", None)]


def test_a_broken_json_line_or_element_costs_only_itself(read):
    first, second = map(json.dumps, OBJECTS)
    assert read(f'{first}\n{{"id": \n7\n{second}\n') == [
        ROWS[0],
        broken('{"id":'),
        broken("7"),
        ROWS[1],
    ]
    assert read(f"[{first}, null, {second}]") == [ROWS[0], broken("null"), ROWS[1]]


def test_a_json_key_first_seen_late_is_read(read):
    objects = [{"id": n, "note": "a"} for n in range(70_000)] + [{"Key": "z", "note": "b", "N": 5}]
    rows = read(json.dumps(objects))
    assert [row[0] for row in rows] == [*map(str, range(70_000)), "z"]
    assert rows[-1] == ("z", "b", "5", None)


@pytest.mark.parametrize("seed", range(20))
def test_rows_do_not_depend_on_where_blocks_end(read, monkeypatch, seed):
    rng = random.Random(seed)
    kinds = [
        ("1,plain,2", ("1", "plain", "2", None)),
        ('2,"two\nlines",3', ("2", "two\nlines", "3", None)),
        ("3,é,", ("3", "é", None, None)),
        ("4,short", broken("4,short")),
        ("5,a,b,c", broken("5,a,b,c")),
    ]
    chosen = rng.choices(kinds, weights=[20, 3, 3, 1, 1], k=200)
    monkeypatch.setattr(text, "BLOCK", rng.randrange(16, 200))
    content = "id,note,n\n" + "".join(f"{line}\n" for line, _ in chosen)
    assert read(content) == [row for _, row in chosen]
