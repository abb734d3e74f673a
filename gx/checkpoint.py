"""Runs a domain's suites on a build. Great Expectations itself lives in `worker.py`."""

import atexit
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import duckdb
import msgspec
import yaml

from lake import engine
from lake.build import Build, Part
from lake.errors import TidegateError
from lake.project import Project
from lake.releases import Check, releases

SAMPLE_ROWS = 100_000

_worker: subprocess.Popen[str] | None = None


def warm_up() -> None:
    """Start importing Great Expectations beside the build: that takes longer than its checks."""
    global _worker
    if _worker is None and "great_expectations" not in sys.modules:
        command = [sys.executable, "-P", "-m", "gx.worker"]
        pipe = subprocess.PIPE
        _worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        atexit.register(shut_down)


def shut_down() -> None:
    """Wait for the Data Docs, which the worker builds while the release is being written."""
    global _worker
    if _worker is not None:
        _worker.communicate()
        _worker = None


def run(project: Project, build: Build) -> list[Check]:
    owner = project.settings.domains[build.domain].owner
    suites = load_suites(project.root / "gx" / build.domain)
    if not suites:
        return []
    with project.scratch() as folder, engine.connect(project) as connection:
        _show_tables(project, build, connection, " ".join(s["rows"] for s in suites.values()))
        for name, suite in suites.items():
            suite["file"] = str(folder / f"{name}.parquet")
            try:
                [(suite["count"],)] = connection.execute(
                    f"copy (from ({suite['rows']}) using sample {SAMPLE_ROWS} rows (reservoir, 1)) "
                    f"to {engine.text(suite['file'])}"
                ).fetchall()
            except duckdb.Error as error:
                suite["error"] = f"the suite's query failed: {str(error).splitlines()[0]}"
        usable = {name: suite for name, suite in suites.items() if suite.get("count")}
        request = {
            "domain": build.domain,
            "suites": usable,
            "docs": str(build.folder / "data_docs"),
        }
        verdicts = _validate(request) if usable else {}

    checks = []
    for name, suite in suites.items():
        for expectation in suite["expectations"]:
            meta = expectation["meta"]
            if suite.get("count") == 0:
                verdict = {"status": "skipped", "message": "there are no rows to judge"}
            else:
                silent = {"status": "failed", "message": suite.get("error", "it gave no result")}
                verdict = verdicts.get(f"{name}.{meta['name']}", silent)
            level = "warning" if expectation.get("severity") == "warning" else "error"
            described = {"name": f"{name}.{meta['name']}", "tool": "gx", "level": level}
            owned = {"owner": meta.get("owner", owner)}
            checks.append(msgspec.convert({**described, **owned, **verdict}, Check))
    return checks


def load_suites(folder: Path) -> dict[str, dict[str, Any]]:
    suites = {}
    for path in sorted(folder.glob("*.y*ml")):
        try:
            suite = suites[path.stem] = yaml.load(path.read_bytes(), yaml.CSafeLoader)
            names = [expectation["meta"]["name"] for expectation in suite["expectations"]]
            if not suite["rows"] or len(set(names)) < len(names):
                raise KeyError("name")
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise TidegateError(
                f"{path} needs `rows`, and `expectations` each with its own meta.name ({error})."
            ) from error
    return suites


def _show_tables(
    project: Project, build: Build, connection: duckdb.DuckDBPyConnection, queries: str
) -> None:
    """The build's tables under their names, and as `new.<table>` their new rows."""
    published = releases(project.lake, build.domain).latest()
    watermark = published.inputs.watermark if published else {}
    mentioned = set(re.findall(r"\w+\.\w+", queries))
    for name, table in build.progress.tables.items():
        short = name.partition(".")[2]
        views: dict[str, Part] = {name: "all", f"new.{short}": "added"}
        for view in views.keys() & mentioned:
            query = build.select(name, views[view])
            if view != name and short in watermark and "batch_number" in table.columns:
                query = f"from ({query}) where batch_number > {watermark[short]}"
            engine.create_view(connection, view, query)


def _validate(request: dict[str, Any]) -> dict[str, dict[str, Any]]:
    warm_up()
    if _worker is None:
        from gx import worker

        verdicts, build_docs = worker.validate(request)
        build_docs()
        return verdicts
    assert _worker.stdin and _worker.stdout
    print(json.dumps(request, default=str), file=_worker.stdin, flush=True)
    if not (answer := _worker.stdout.readline()):
        raise TidegateError("Great Expectations stopped without a verdict. Nothing was released.")
    return dict(json.loads(answer))
