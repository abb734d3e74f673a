"""What the plugin knows during one dbt call."""

from dataclasses import dataclass, field
from typing import Any

import duckdb

from dbt_project.graph import Plan
from lake.build import Build
from lake.project import Project


@dataclass(frozen=True)
class Session:
    project: Project
    target: str
    connection: duckdb.DuckDBPyConnection
    adapter: Any
    plans: dict[str, Plan] = field(default_factory=dict)
    builds: dict[str, Build] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # domains that could not begin

    @property
    def manifest(self) -> Any:
        return self.adapter.get_macro_resolver()

    def domain_of(self, node: str) -> str | None:
        return next((domain for domain, plan in self.plans.items() if node in plan.parents), None)
