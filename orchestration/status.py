"""`tidegate status`: where each domain stands, from the records alone."""

from datetime import UTC, datetime

from ingest.feeds import load_feeds
from lake import bronze
from lake.decisions import standing
from lake.messages import describe_checks, describe_rollback
from lake.pin import current_inputs, still_included
from lake.project import Project
from lake.releases import held_runs, releases


def describe(project: Project, domain: str) -> list[str]:
    lake, decided = project.lake, standing(project.lake, domain)
    release, held = releases(lake, domain).latest(), held_runs(lake, domain).latest()
    now = current_inputs(project, domain, list(load_feeds(project, domain)), release, decided, {})
    if release:
        lines = [f"{domain}: release {release.number}, made {_ago(release.released_at)}"]
    else:
        lines = [f"{domain}: no release yet"]

    is_behind = bool(release and release.decisions < decided.count)
    for feed, last in now.watermark.items():
        seen = release.inputs.watermark.get(feed, 0) if release else 0
        names = (bronze.batch_id(feed, number) for number in range(seen + 1, last + 1))
        waiting = [name for name in names if name not in decided.withdrawn]
        listed = ", ".join(waiting if len(waiting) <= 3 else [waiting[0], "...", waiting[-1]])
        queue = f"{len(waiting):,} waiting ({listed})" if waiting else "none waiting"
        landed = bronze.manifests(lake, feed).read(last).landed_at if last else None
        lines.append(
            f"  {feed}: last landed {_ago(landed)}, {queue}" if landed else f"  {feed}: empty"
        )
        is_behind |= bool(waiting)
    if release and (withdrawn := still_included(release, decided.withdrawn)):
        lines.append(f"  withdrawn, but still in this release: {', '.join(withdrawn)}")
    if release and not release.inputs.has_code_of(now):
        lines.append("  the project's code has changed since this release")
        is_behind = True

    if decided.rollback:
        return lines + describe_rollback(domain, decided.rollback)
    if held and is_behind and held.base == (release.number if release else 0):
        # A batch that has been dealt with holds nothing any more.
        open_checks = [
            check
            for check in held.checks
            if check.holds
            and not (check.batches and set(check.batches) <= decided.cleared(check.waivable))
        ]
        if open_checks:
            return [*lines, f"  held {_ago(held.held_at)} by:", *describe_checks(open_checks)]
    lines += describe_checks(release.checks if release else [])
    return lines + [f"  next: tidegate run {domain}"] * is_behind


def _ago(moment: datetime) -> str:
    minutes = max(0, int((datetime.now(UTC) - moment).total_seconds() // 60))
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"
