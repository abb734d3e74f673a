"""Reads feed declarations: the dbt sources in the schema `bronze`."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
import yaml

from lake.errors import BadInput
from lake.project import Project

# What bronze adds to every feed's rows, and so no feed can declare.
BOOKKEEPING = {
    "batch_id": "varchar",
    "batch_number": "integer",
    "landed_at": "timestamptz",
    "row_number": "bigint",
    "broken_line": "varchar",
}


class Column(msgspec.Struct, frozen=True):
    name: str
    spellings: list[str] = []
    required: bool = False
    personal: bool = False


@dataclass(frozen=True)
class Feed:
    domain: str
    name: str
    columns: list[Column]
    encoding: str = "utf-8"
    earlier_files_revert: bool = False
    download: dict[str, str] = field(default_factory=dict)

    @property
    def readable(self) -> list[str]:
        """The columns that dbt gets to see."""
        return [column.name for column in self.columns if not column.personal]

    @property
    def declaration(self) -> str:
        """Changes whenever the same bytes could give other rows."""
        return hashlib.sha256(msgspec.json.encode([self.columns, self.encoding])).hexdigest()[:12]

    def locate(self, header: list[str]) -> dict[str, list[int]]:
        """Where the header has each declared column, under its most preferred spelling."""
        places: dict[str, list[int]] = {}
        for place, name in enumerate(header):
            places.setdefault(plain(name), []).append(place)
        found = {}
        for column in self.columns:
            for spelling in map(plain, [column.name, *column.spellings]):
                if spelling in places:
                    found[column.name] = places[spelling]
                    break
        return found

    def lacking(self, header: list[str]) -> list[Column]:
        found = self.locate(header)
        return [column for column in self.columns if column.required and column.name not in found]


def plain(name: str) -> str:
    """A column name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def load_feeds(project: Project, domain: str | None = None) -> dict[str, Feed]:
    feeds: dict[str, Feed] = {}
    for path in sorted((project.dbt_dir / "models").rglob("*.y*ml")):
        content = path.read_bytes()
        if not re.search(rb"(?m)^sources:", content):
            continue
        try:
            for source in yaml.load(content, yaml.CSafeLoader)["sources"]:
                if source.get("schema") == "bronze" and domain in (None, source["name"]):
                    feeds |= {t["name"]: _feed(source["name"], t) for t in source["tables"]}
        except (yaml.YAMLError, msgspec.ValidationError, KeyError) as error:
            raise BadInput(f"Cannot read the feeds declared in {path}: {error}") from error
    return feeds


def find_feed(project: Project, name: str) -> Feed:
    feeds = load_feeds(project)
    if name not in feeds:
        raise BadInput(f"There is no feed {name!r}. The feeds are: {', '.join(feeds)}.")
    return feeds[name]


def _feed(domain: str, table: dict[str, Any]) -> Feed:
    def meta(node: dict[str, Any]) -> dict[str, Any]:
        return {**node.get("meta", {}), **node.get("config", {}).get("meta", {})}

    columns = [{**meta(column), "name": column["name"]} for column in table["columns"]]
    if taken := sorted(BOOKKEEPING.keys() & {column["name"] for column in columns}):
        raise BadInput(
            f"The feed {table['name']} declares {taken[0]}, a name that bronze uses itself. "
            "Rename the column, and list this name among its spellings."
        )
    declared = {**meta(table), "domain": domain, "name": table["name"], "columns": columns}
    return msgspec.convert(declared, Feed)
