"""Unpacks a file and decodes it, a block at a time."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO

import webencodings

BLOCK = 4 << 20
LONGEST_LINE = 1 << 20
MOST_EXPANSION = 200
ALWAYS_UNPACKED = 64 << 20


class Unreadable(Exception):
    """The whole file must be refused. The message completes "... was refused: "."""


def text_blocks(file: Path, encoding: str) -> Iterator[bytes]:
    """The file's text as UTF-8. A byte-order mark overrules the feed's encoding."""
    try:
        fallback = webencodings.Encoding(encoding, codecs.lookup(encoding))
        for text in webencodings.iter_decode(_unpacked(file), fallback, errors="strict")[0]:
            yield text.encode()
    except (UnicodeError, LookupError) as error:
        raise Unreadable(
            f"it is not {encoding} text. Save it as UTF-8, or name its encoding in the feed's "
            "declaration, such as `encoding: windows-1252`."
        ) from error


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same text, cut only after line breaks. The file's last line may lack one."""
    rest = b""
    for block in blocks:
        start = -len(rest)
        while len(block) - start > LONGEST_LINE:
            if not (start := _last_break(block, max(start, 0), start + LONGEST_LINE + 1)):
                raise Unreadable(f"it has a line of over {LONGEST_LINE >> 20} MiB.")
        if end := _last_break(block, 0, len(block)):
            yield b"".join([rest, memoryview(block)[:end]])
            rest = block[end:]
        else:
            rest += block
    if rest:
        yield rest


def _last_break(block: bytes, start: int, stop: int) -> int:
    """The place after it, or 0. A carriage return at the very end may be half of a CRLF."""
    return block.rfind(b"\n", start, stop) + 1 or block.rfind(b"\r", start, stop - 1) + 1


def _unpacked(file: Path) -> Iterator[bytes]:
    allowance = max(ALWAYS_UNPACKED, MOST_EXPANSION * file.stat().st_size)
    with ExitStack() as stack:
        raw = stack.enter_context(file.open("rb"))
        stream: IO[bytes] | io.BufferedIOBase = raw
        if raw.peek().startswith(b"\x1f\x8b"):
            stream = stack.enter_context(gzip.open(raw))
        elif raw.peek().startswith((b"PK\x03\x04", b"PK\x05\x06")):
            stream = stack.enter_context(_data_member(stack.enter_context(zipfile.ZipFile(raw))))
        while block := stream.read(BLOCK):
            allowance -= len(block)
            if allowance < 0:
                raise Unreadable(f"it unpacks to over {MOST_EXPANSION} times its size.")
            yield block


def _data_member(archive: zipfile.ZipFile) -> IO[bytes]:
    def is_data(path: PurePosixPath) -> bool:
        suffixes = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"}
        return path.suffix in suffixes and not path.name.startswith((".", "readme"))

    if "xl/workbook.xml" in archive.namelist():
        raise Unreadable("it is an Excel workbook. Save the sheet as CSV.")
    members = [name for name in archive.namelist() if is_data(PurePosixPath(name.lower()))]
    if len(members) != 1:
        raise Unreadable(f"the zip holds {len(members)} CSV or JSON files, and a batch is one.")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # encrypted, or compressed in a way that Python lacks
        raise Unreadable(f"the zip cannot be opened ({error}).") from error
