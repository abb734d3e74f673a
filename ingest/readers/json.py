"""Reads JSON arrays and JSON Lines. Every object is searched for keys; none are sampled."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ingest.feeds import Feed, plain
from ingest.readers.header import not_of_feed
from ingest.readers.text import LONGEST_LINE, Unreadable, whole_lines
from lake.engine import identifier, path_literal, text

MOST_KEYS = 2_000
ROWS_AT_ONCE = 65_536


def read(
    feed: Feed, blocks: Iterator[bytes], header: list[str], is_array: bool
) -> Iterator[pa.Table]:
    rows = 0
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        for entries in _elements(blocks) if is_array else _lines(blocks):
            rows += len(entries)
            connection.register("entries", pa.table({"entry": entries}))
            yield _parse(connection, feed, header)
    # An object may leave out any field, so only a file that lacks half of them is another feed's.
    lacking = feed.lacking(header)
    if rows and lacking and 2 * len(lacking) >= sum(column.required for column in feed.columns):
        raise not_of_feed(feed, lacking)


def _parse(connection: duckdb.DuckDBPyConnection, feed: Feed, keys: list[str]) -> pa.Table:
    objects = """(
        select entry, case when regexp_matches(entry, '^\\s*\\{') and json_valid(entry)
            then entry end as object
        from entries
    )"""
    found = connection.execute(f"select distinct unnest(json_keys(object)) from {objects}")
    keys += sorted({key for (key,) in found.fetchall()} - set(keys))
    if len(keys) > MOST_KEYS:
        raise Unreadable(f"its objects have over {MOST_KEYS:,} different keys.")
    paths: list[str] = []
    values = []
    for column in feed.columns:
        spellings = [plain(name) for name in (column.name, *column.spellings)]
        used = [key for spelling in spellings for key in keys if plain(key) == spelling]
        if used and not column.personal:
            choices = ", ".join(f"fields[{len(paths) + n + 1}]" for n in range(len(used)))
            values.append(f"coalesce({choices}) as {identifier(column.name)}")
            paths += [text("/" + key.replace("~", "~0").replace("/", "~1")) for key in used]
    values.append("case when object is null then entry end as broken_line")
    fields = f"json_extract_string(object, [{', '.join(paths)}])" if paths else "null"
    return connection.sql(
        f"select {', '.join(values)} from (select *, {fields} as fields from {objects})"
    ).to_arrow_table()


def _lines(blocks: Iterator[bytes]) -> Iterator[pa.Array]:
    for block in whole_lines(blocks):
        lines = pc.split_pattern(pa.array([block], pa.string()), "\n").flatten()
        lines = pc.ascii_trim_whitespace(lines)
        if not block.endswith(b"\n") and (last := lines[-1].as_py()).startswith("{"):
            try:
                json.loads(last)
            except (ValueError, RecursionError) as error:
                raise Unreadable(
                    "it is truncated: its last line stops inside an object."
                ) from error
        yield lines.filter(pc.not_equal(lines, ""))


def _elements(blocks: Iterator[bytes]) -> Iterator[pa.Array]:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        decoded = Path(folder) / "array.json"
        with decoded.open("wb") as output:
            output.writelines(blocks)
        try:
            elements = connection.sql(
                f"select json::varchar from read_json_objects({path_literal(str(decoded))}, "
                f"format = 'array', maximum_object_size = {LONGEST_LINE})"
            )
            for batch in elements.to_arrow_reader(ROWS_AT_ONCE):
                yield batch[0]
        except (duckdb.Error, OSError) as error:
            cause = re.sub(r".* in file \".*?\",? ?|\. Try .*", "", str(error).splitlines()[0])
            raise Unreadable(f"it is truncated, or not a JSON array ({cause}).") from error
