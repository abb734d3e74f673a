"""Starts or continues a domain's build, and shows dbt its batches as sources."""

import uuid
from dataclasses import replace
from typing import Any

import pyarrow as pa
from dbt.flags import get_flags

from dbt_project import options
from dbt_project.graph import Plan
from dbt_project.logic import fingerprinter
from dbt_project.session import Session
from ingest.feeds import BOOKKEEPING, Feed, load_feeds
from ingest.rows import rows_url
from lake import bronze, engine
from lake.build import Build, Progress, build_folder, load_build
from lake.decisions import standing
from lake.pin import Pin, current_inputs, includes, still_included
from lake.project import PRODUCTION
from lake.releases import Inputs, Release, releases
from lake.rollback import settle

BATCHES = pa.schema(
    {
        "domain": pa.string(),
        "feed": pa.string(),
        "batch_id": pa.string(),
        "batch_number": pa.int32(),
        "file_name": pa.string(),
        "landed_at": pa.timestamp("us", "UTC"),
        "rows_landed": pa.int64(),
        "column_names": pa.list_(pa.string()),
        "is_on_trial": pa.bool_(),
    }
)


def open_build(session: Session, domain: str, selected: set[str]) -> Build:
    project, plan = session.project, session.plans[domain]
    is_production = session.target == PRODUCTION
    output, feeds = project.output(session.target), load_feeds(project, domain)
    base = settle(output, domain)
    number, decided = base.number if base else 0, standing(project.lake, domain)
    config = session.adapter.config
    inputs = current_inputs(
        project, domain, list(feeds), base if is_production else None, decided, config.cli_vars
    )
    decisions = decided.count
    folder = build_folder(project.work, session.target, domain)
    earlier = load_build(folder, output, domain)
    if earlier and not _is_in_workbench(session, earlier):
        earlier = None
    if replayed := options.current.replay.get(domain):
        inputs = replayed.inputs
    elif earlier and not selected & plan.readers:
        # This call reads no bronze, so it carries on with the batches already in the workbench.
        pinned = earlier.progress.pin
        if pinned.base == number or not is_production:
            inputs = replace(pinned.inputs, code=inputs.code, vars=inputs.vars)
            decisions = pinned.decisions

    declared = config.vars.to_dict()
    dbt_vars = {**declared, **declared.get(config.project_name, {}), **config.cli_vars}
    declarations = {name: feed.declaration for name, feed in feeds.items()}
    fingerprint = fingerprinter(session.manifest, config.project_name, dbt_vars, declarations)
    logic = {name: fingerprint(node) for node, name in plan.tables.items()}
    why = (
        _why_from_scratch(plan, logic, base, inputs) if is_production else "this is not production"
    )
    pin = Pin(number, inputs, decisions, why, options.current.backfill, logic)
    if earlier and earlier.progress.pin == pin:
        build = earlier
    else:
        # Unit tests depend on the code alone, and the last release has proved that code.
        proved = base and base.inputs.has_code_of(inputs)
        required = [n for n in plan.parents if not (proved and n.startswith("unit_test."))]
        build = Build(domain, folder, output, base, Progress(uuid.uuid4().hex, pin, required))
        _show_batches(session, build, list(feeds.values()), decided.accepted)

    stale = plan.with_descendants(selected)
    build.progress.passed -= stale
    build.progress.checks = {n: c for n, c in build.progress.checks.items() if n not in stale}
    for node in stale & plan.tables.keys():
        build.progress.tables.pop(plan.tables[node], None)
    build.progress.held = False
    build.save()
    return build


def _why_from_scratch(plan: Plan, logic: dict[str, str], base: Release | None, new: Inputs) -> str:
    if base is None:
        return "nothing is released yet"
    if get_flags().FULL_REFRESH:
        return "a full refresh was asked for"
    if withdrawn := still_included(base, new.withdrawn):
        return f"{withdrawn[0]} was withdrawn"
    if plan.unmergeable:
        return f"{plan.unmergeable[0]} reads new rows, and does not say which rows they replace"
    for name in sorted(plan.tables[node] for node in plan.merged):
        if name not in base.tables or base.tables[name].logic != logic[name]:
            return f"the logic of {name} changed"
    return ""


def _is_in_workbench(session: Session, build: Build) -> bool:
    found = session.connection.cursor().execute(
        f"from duckdb_tables() where comment = {engine.text(build.progress.id)}"
    )
    return bool(found.fetchall())


def _show_batches(
    session: Session, build: Build, feeds: list[Feed], accepted: frozenset[str]
) -> None:
    project, pin, domain = session.project, build.progress.pin, build.domain
    published = releases(project.lake, domain).latest()
    merged = build.base.inputs.watermark if build.base and not pin.from_scratch else {}
    trust = domain not in options.current.replay
    rows: list[dict[str, Any]] = []
    views = {}
    for feed in feeds:
        span = merged.get(feed.name, 0), pin.inputs.watermark.get(feed.name, 0)
        found = bronze.batches(project.lake, feed.name, *span)
        batches = [batch for batch in found if includes(pin.inputs, batch.id)]
        urls = [rows_url(project, feed, batch, build.lake, trust) for batch in batches]
        views[f"bronze.{feed.name}"] = _select_rows(feed, batches, urls)
        for batch in batches:
            cleared = batch.id in accepted or (published and includes(published.inputs, batch.id))
            known = batch.id, batch.number, batch.file_name, batch.landed_at, batch.rows
            values = domain, feed.name, *known, batch.header, not cleared
            rows.append(dict(zip(BATCHES.names, values, strict=True)))

    cursor = session.connection.cursor()
    cursor.register("pinned", pa.Table.from_pylist(rows, BATCHES))
    first, last = (engine.text(day) for day in pin.backfill) if pin.backfill else ("null", "null")
    table = engine.identifier(f"batches_of_{domain}")
    cursor.execute(f"""
        begin;
        create schema if not exists pin;
        create table if not exists pin.backfill (domain varchar, day date);
        delete from pin.backfill where domain = {engine.text(domain)};
        insert into pin.backfill select {engine.text(domain)},
            unnest(generate_series({first}::date, {last}::date, interval 1 day));
        create or replace table pin.{table} as from pinned;
        comment on table pin.{table} is {engine.text(build.progress.id)};
    """)
    tables = cursor.execute("select table_name from duckdb_tables() where schema_name = 'pin'")
    names = [engine.identifier(name) for (name,) in tables.fetchall() if name != "backfill"]
    views["pin.batches"] = " union all ".join(f"from pin.{name}" for name in names)
    for name, query in views.items():
        engine.create_view(cursor, name, query)
    cursor.execute("commit")


def _select_rows(feed: Feed, batches: list[bronze.Batch], urls: list[str]) -> str:
    if not batches:
        return engine.select({**BOOKKEEPING, **dict.fromkeys(feed.readable, "varchar")}, [])

    def of_file(values: list[Any], kind: str) -> str:
        return f"[{', '.join(map(engine.text, values))}]::{kind}[]"

    return f"""
        select
            ({of_file([b.id for b in batches], "varchar")})[file_index::int + 1] as batch_id,
            ({of_file([b.number for b in batches], "int")})[file_index::int + 1] as batch_number,
            ({of_file([b.landed_at for b in batches], "timestamptz")})[file_index::int + 1]
                as landed_at,
            file_row_number + 1 as row_number,
            broken_line,
            {", ".join(map(engine.identifier, feed.readable))}
        from {engine.scan(urls)}
    """
