"""The command line. Each command imports what it needs, so that the quick ones stay quick."""

import io
import sys
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lake.errors import BadInput, TidegateError
from lake.project import PRODUCTION, find_project

app = typer.Typer(
    help="Raw files in, audited Delta tables out.",
    epilog="Exit status: 0 done, 1 the release was held, 2 bad input or usage, 3 anything else.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Target(StrEnum):
    prod = PRODUCTION
    dev = "dev"


def instant(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def month(text: str) -> date:
    return date.fromisoformat(f"{text}-01")


def day_or_month(text: str) -> date:
    return month(text) if len(text) == len("2015-01") else date.fromisoformat(text)


Domain = Annotated[str, Argument(help="A domain from tidegate.toml.")]
AnyDomain = Annotated[str | None, Argument(help="A domain from tidegate.toml. Default: all.")]
BatchId = Annotated[str, Argument(help="As `land` and `status` name it, such as sales-000042.")]
Reason = Annotated[str, Option(help="Why. It is kept with the decision.")]
Force = Annotated[bool, Option("--force", help="Mix synthetic and real batches in one feed.")]


@app.command()
def demo(
    clear: Annotated[bool, Option("--clear", help="Withdraw all synthetic data instead.")] = False,
) -> None:
    """Generate the sample domains, run them and show the result."""
    from orchestration import demo

    raise typer.Exit((demo.clear if clear else demo.demo)(find_project()))


@app.command()
def generate(
    domain: Domain,
    rows: Annotated[int | None, Option(min=0, help="Rows in a batch of the main feed.")] = None,
    seed: Annotated[int, Option(help="The same seed and --at give the same bytes.")] = 0,
    at: Annotated[
        datetime | None,
        Option(parser=instant, metavar="TIME", help="When the data ends. Default: this hour."),
    ] = None,
    periods: Annotated[
        int, Option(min=1, max=999_999, help="Days of sales in the batch, or months of flights.")
    ] = 1,
    output: Annotated[Path | None, Option(help="Write the files to this folder instead.")] = None,
    force: Force = False,
) -> None:
    """Land seeded synthetic data."""
    from ingest import generate
    from orchestration import landing

    project, order = find_project(), generate.Order(rows, seed, at, periods)
    project.domains(domain)
    if output:
        for feed, file in generate.generate(project, domain, order, output):
            print(f"{feed}: wrote {file}")
    else:
        print(
            *map(landing.describe, landing.land_synthetic(project, domain, order, force)), sep="\n"
        )


@app.command()
def land(
    feed: Annotated[str, Argument(help="A feed declared in the dbt project.")],
    files: Annotated[
        list[Path], Argument(help="CSV, JSON, JSON Lines or Parquet; text may be zipped.")
    ],
    again: Annotated[bool, Option("--again", help="Land bytes that were landed before.")] = False,
    force: Force = False,
) -> None:
    """Land files in bronze, one batch each, in the order given."""
    from ingest.feeds import find_feed
    from orchestration.landing import land_files

    project = find_project()
    land_files(project, find_feed(project, feed), files, again, force)


@app.command()
def fetch(
    feed: Annotated[str, Argument(help="A feed that declares a download.")],
    first: Annotated[
        date | None,
        Option("--from", parser=month, metavar="YYYY-MM", help="Default: what is new or revised."),
    ] = None,
    last: Annotated[
        date | None, Option("--to", parser=month, metavar="YYYY-MM", help="Default: the latest.")
    ] = None,
) -> None:
    """Download monthly files and land them."""
    from ingest.feeds import find_feed
    from orchestration.landing import fetch_months

    project = find_project()
    fetch_months(project, find_feed(project, feed), first, last)


@app.command()
def run(
    domain: AnyDomain = None,
    full_refresh: Annotated[bool, Option("--full-refresh", help="Read every batch again.")] = False,
    first: Annotated[
        date | None,
        Option("--from", parser=day_or_month, metavar="DAY", help="Also recompute gold from here."),
    ] = None,
    last: Annotated[
        date | None,
        Option("--to", parser=day_or_month, metavar="DAY", help="Up to here. Default: today."),
    ] = None,
) -> None:
    """Build, check and release."""
    from orchestration.run import run

    backfill = (first, last or datetime.now(UTC).date()) if first else None
    if (last and not first) or (backfill and backfill[0] > backfill[1]):
        raise BadInput("A backfill needs --from, on or before --to.")
    project = find_project()
    raise typer.Exit(run(project, project.domains(domain), full_refresh, backfill))


@app.command()
def query(
    sql: Annotated[str, Argument(help="DuckDB SQL over silver.*, gold.* and ops.*.")],
    output_format: Annotated[Format, Option("--format", help="How to print.")] = Format.table,
    release: Annotated[
        list[str] | None, Option(metavar="DOMAIN=N", help="Read this release of a domain.")
    ] = None,
    as_of: Annotated[
        datetime | None,
        Option(parser=instant, metavar="TIME", help="Read what was current then (UTC by default)."),
    ] = None,
    held: Annotated[bool, Option("--held", help="Read the run that a check held.")] = False,
    target: Annotated[Target, Option(help="Read development's releases instead.")] = Target.prod,
) -> None:
    """Read a release with SQL."""
    from orchestration.query import View, query

    project, numbers = find_project(), {}
    for domain, _, number in (choice.partition("=") for choice in release or []):
        if not number.isdecimal():
            raise BadInput("--release takes DOMAIN=N, such as sales=3.")
        numbers[project.domains(domain)[0]] = int(number)
    if held and as_of:
        raise BadInput("--held and --as-of cannot be combined.")
    query(project, sql, View(target, numbers, as_of, held), output_format)


@app.command()
def status(domain: AnyDomain = None) -> None:
    """Show each domain's release, what waits and what holds it."""
    from orchestration.status import describe

    project = find_project()
    for name in project.domains(domain):
        print(*describe(project, name), sep="\n")


@app.command()
def withdraw(batch_id: BatchId, reason: Reason) -> None:
    """Take a batch out, released or not."""
    from orchestration import recovery

    recovery.withdraw(find_project(), batch_id, reason)


@app.command()
def accept(batch_id: BatchId, reason: Reason) -> None:
    """Let a held batch through. Keys, contracts and reconciliation still apply."""
    from orchestration import recovery

    recovery.accept(find_project(), batch_id, reason)


@app.command()
def rollback(
    domain: Domain,
    to: Annotated[int | None, Option(help="The release. Default: the one before.")] = None,
    reason: Reason = "",
) -> None:
    """Restore a release, and hold the domain there."""
    from orchestration import recovery

    project = find_project()
    recovery.roll_back(project, project.domains(domain)[0], to, reason)


@app.command()
def resume(domain: Domain, reason: Reason = "") -> None:
    """Let runs release again after a rollback."""
    from orchestration import recovery

    project = find_project()
    recovery.resume(project, project.domains(domain)[0], reason)


@app.command()
def verify(domain: AnyDomain = None) -> None:
    """Rebuild from bronze and compare with the release."""
    from orchestration.verify import verify

    project = find_project()
    verdicts = [verify(project, name) for name in project.domains(domain)]
    raise typer.Exit(0 if all(verdicts) else 1)


@app.command()
def maintain() -> None:
    """Compact and vacuum. Every retained release stays readable."""
    from orchestration import recovery

    recovery.maintain(find_project())


@app.command()
def docs(
    serve: Annotated[bool, Option("--serve", help="Also serve it on this machine.")] = False,
    port: Annotated[int, Option(min=0, max=65535, help="The port for --serve.")] = 8080,
) -> None:
    """Build the dbt docs site, with lineage from bronze to gold."""
    from orchestration import docs_site

    page = docs_site.build_site(find_project())
    print(f"Open {page.as_uri()}")
    if serve:
        docs_site.serve(page, port)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # data comes out the same in any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="tidegate")
    except TidegateError as error:
        print(error, file=sys.stderr)
        sys.exit(error.status)
    except Exception as error:
        # A full disk or a missing file is no bug, whichever library met it.
        if isinstance(error, OSError) or type(error).__name__ in (
            "IOException",
            "OutOfMemoryException",
        ):
            print(f"Stopped: {error}", file=sys.stderr)
        else:
            sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(TidegateError.status)
