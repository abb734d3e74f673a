"""Turns a file into rows of text. Nothing is typed, cleaned or dropped here."""

import csv
import gzip
import itertools
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ingest.feeds import Feed, plain
from ingest.readers import delimited, parquet
from ingest.readers.text import Unreadable, text_blocks
from lake.errors import BadInput

ROW_GROUP = 122_880
WITHHELD = "(not shown: this feed has personal columns)"


@dataclass(frozen=True)
class Extract:
    rows: int
    header: list[str]


def extract_rows(feed: Feed, file: Path, file_name: str, output: Path) -> Extract:
    """Write the file's rows to `output` as Parquet: the feed's columns, then `broken_line`."""
    schema = pa.schema([(name, pa.string()) for name in [*feed.readable, "broken_line"]])
    header: list[str] = []  # the reader fills it in
    rows, waiting = 0, schema.empty_table()
    try:
        with pq.ParquetWriter(output, schema, write_statistics=False) as writer:
            for table in _tables(feed, file, file_name, header, output.with_suffix(".text")):
                rows += len(table)
                waiting = pa.concat_tables([waiting, _conform(feed, table, schema)])
                if len(waiting) >= ROW_GROUP:
                    whole = len(waiting) // ROW_GROUP * ROW_GROUP
                    writer.write_table(waiting[:whole], ROW_GROUP)
                    waiting = waiting[whole:]
            writer.write_table(waiting)
    except Unreadable as error:
        raise BadInput(f"{file_name} was refused: {error}") from error
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, csv.Error) as error:
        raise BadInput(f"{file_name} was refused: it is truncated or damaged ({error}).") from error
    declared = {p: name for name, places in feed.locate(header).items() for p in places}
    names = (declared.get(p, name.strip()) for p, name in enumerate(header) if plain(name))
    return Extract(rows, list(dict.fromkeys(names)))


def _tables(
    feed: Feed, file: Path, file_name: str, header: list[str], scratch: Path
) -> Iterator[pa.Table]:
    with file.open("rb") as stream:
        is_parquet = stream.read(4) == b"PAR1"
    if is_parquet:
        return parquet.read(feed, file, header)
    blocks = text_blocks(file, feed.encoding)
    first = next((block for block in blocks if not block.isspace()), b"")
    blocks_again, opening = itertools.chain([first], blocks), first.lstrip()[:1]
    named_lines = {".jsonl", ".ndjson"} & set(Path(file_name.lower()).suffixes)
    if opening in (b"{", b"[") or named_lines:
        from ingest.readers import json  # brings DuckDB, which the other formats do without

        is_array = opening == b"[" and not named_lines
        entries = json.elements(blocks_again, scratch) if is_array else json.lines(blocks_again)
        return json.read(feed, entries, header)
    if not opening:
        raise Unreadable("it is empty, without even a header.")
    return delimited.read(feed, blocks_again, header)


def _conform(feed: Feed, table: pa.Table, schema: pa.Schema) -> pa.Table:
    absent = pa.nulls(len(table), pa.string())
    columns = {name: table[name] if name in table.column_names else absent for name in schema.names}
    if any(column.personal for column in feed.columns):
        # Nobody can tell which part of a broken line is the email address.
        columns["broken_line"] = pc.if_else(pc.is_valid(columns["broken_line"]), WITHHELD, absent)
    return pa.table(columns, schema=schema)
