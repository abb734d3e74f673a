"""The lake as a store of objects under keys.

Nothing else touches the lake's files, and nothing here goes beyond what an object store offers:
no rename, no append, no lock. An object appears whole or not at all.
"""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from lake.errors import BadInput

PARTIAL = ".partial-"


@dataclass(frozen=True)
class Storage:
    root: Path

    def url(self, key: str = "") -> str:
        """The address at which DuckDB and Delta readers find the key."""
        return f"{self.root}/{key}"

    def open(self, key: str) -> BinaryIO:
        return (self.root / key).open("rb")

    def read(self, key: str) -> bytes | None:
        try:
            return (self.root / key).read_bytes()
        except FileNotFoundError:
            return None

    @contextmanager
    def local_copy(self, key: str) -> Iterator[Path]:
        yield self.root / key

    def names(self, folder: str, after: str = "") -> list[str]:
        """The names directly in a folder that sort after `after`, in order."""
        try:
            names = os.listdir(self.root / folder)  # noqa: PTH208 - ten times as fast as iterdir
        except FileNotFoundError:
            return []
        return sorted(name for name in names if name > after and not name.startswith(PARTIAL))

    def walk(self, folder: str) -> Iterator[tuple[str, float]]:
        """Every key below a folder, with the time at which it was written."""
        for path in (self.root / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    yield path.relative_to(self.root).as_posix(), path.stat().st_mtime

    def create(self, key: str, data: bytes) -> bool:
        """Write a key unless it exists. Of several racing writers, exactly one gets True."""
        try:
            self._place(key, lambda partial: partial.write_bytes(data), os.link)
        except FileExistsError:
            return False
        return True

    def write(self, key: str, data: bytes) -> None:
        self._place(key, lambda partial: partial.write_bytes(data), os.replace)

    def upload(self, key: str, file: Path) -> None:
        """Store a local file that nobody will write to again."""

        def fill(partial: Path) -> None:
            try:
                os.link(file, partial)
            except OSError:  # another file system
                shutil.copyfile(file, partial)
            partial.touch()

        self._place(key, fill, os.replace)

    def delete(self, key: str) -> None:
        path = self.root / key
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()

    def _place(
        self, key: str, fill: Callable[[Path], object], reveal: Callable[[Path, Path], None]
    ) -> None:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(PARTIAL + uuid.uuid4().hex)
        try:
            fill(partial)
            _flush(partial)
            reveal(partial, path)
        finally:
            partial.unlink(missing_ok=True)
        _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def open_storage(location: str | Path) -> Storage:
    if "://" in str(location):
        raise BadInput(f"TIDEGATE_LAKE is {location}, but this version keeps its lake in a folder.")
    return Storage(Path(location).expanduser().resolve())
