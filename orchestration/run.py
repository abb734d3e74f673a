"""`tidegate run`: builds, checks and releases the domains that have something new."""

from datetime import date

from dbt_project import options, workbench
from ingest.feeds import load_feeds
from lake.decisions import standing
from lake.errors import TidegateError
from lake.messages import describe_rollback
from lake.pin import current_inputs, is_up_to_date
from lake.project import PRODUCTION, Project
from lake.rollback import settle

STATUS = {"released": 0, "unchanged": 0, "held": 1, "incomplete": 3, "failed": 3}


def run(
    project: Project,
    domains: list[str],
    full_refresh: bool = False,
    backfill: tuple[date, date] | None = None,
) -> int:
    """Returns the exit status."""
    status, due, code_is_proved = 0, [], True
    lock = workbench.lock(project, PRODUCTION)
    try:
        for domain in domains:
            try:
                base, decided = settle(project.lake, domain), standing(project.lake, domain)
            except TidegateError as error:
                print(f"{domain}: {error}")
                status = error.status
                continue
            feeds = list(load_feeds(project, domain))
            inputs = current_inputs(project, domain, feeds, base, decided, {})
            if decided.rollback:
                print(*describe_rollback(domain, decided.rollback), sep="\n")
                status = max(status, 1)
            elif (base and (full_refresh or backfill)) or not is_up_to_date(
                base, inputs, decided.count
            ):
                due.append(domain)
                code_is_proved &= bool(base and base.inputs.has_code_of(inputs))
            elif base:
                print(f"{domain}: nothing new since release {base.number}.")
            else:
                print(f"{domain}: nothing is landed yet.")
        if due:
            flags = ["--full-refresh"] * full_refresh
            flags += ["--exclude-resource-type", "unit_test"] * code_is_proved
            status = max(status, _build(project, due, flags, backfill))
    finally:
        lock.release()
    return status


def _build(
    project: Project, domains: list[str], flags: list[str], backfill: tuple[date, date] | None
) -> int:
    from gx import checkpoint
    from orchestration.dbt_call import call_dbt
    from orchestration.summary import summarise

    checkpoint.warm_up()
    workbench.discard(project, PRODUCTION)
    asked = options.Options(backfill=backfill)
    call_dbt(project, PRODUCTION, ["build", *selection(domains), *flags], asked)
    if absent := [domain for domain in domains if domain not in asked.outcomes]:
        raise TidegateError(
            f"No dbt model has `group: {absent[0]}`, so that domain has nothing to run."
        )
    outcomes = sorted(asked.outcomes.values(), key=lambda outcome: STATUS[outcome.state])
    for outcome in outcomes:
        print(*outcome.lines, sep="\n")
        if outcome.release:
            print(*summarise(project, outcome.release), sep="\n")
    return STATUS[outcomes[-1].state]


def selection(domains: list[str]) -> list[str]:
    return ["--select", *(f"+group:{domain}" for domain in domains)]
