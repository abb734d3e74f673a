"""Reads Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ingest.feeds import Feed
from ingest.readers.header import column_places
from ingest.readers.text import Unreadable


def read(feed: Feed, file: Path, header: list[str]) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(file) as source:
            header += source.schema_arrow.names
            names = {name: header[place] for name, place in column_places(feed, header).items()}
            for batch in source.iter_batches(columns=list(names.values())):
                yield pa.table({ours: _text(batch, theirs) for ours, theirs in names.items()})
    except (pa.ArrowInvalid, OSError) as error:
        raise Unreadable(f"it is truncated or damaged Parquet ({error}).") from error


def _text(batch: pa.RecordBatch, name: str) -> pa.Array:
    try:
        return batch[name].cast(pa.string())
    except pa.ArrowNotImplementedError as error:
        raise Unreadable(
            f"its column {name} holds {batch[name].type}, not plain values."
        ) from error
