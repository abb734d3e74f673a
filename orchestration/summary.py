"""What became of the rows that a release took in."""

from lake import engine
from lake.project import Project
from lake.releases import Release, releases


def summarise(project: Project, release: Release) -> list[str]:
    def rows_of(name: str) -> str:
        return f"({engine.select_released(project.lake, name, release.tables[name])})"

    before, ledger = (
        releases(project.lake, release.domain).get(release.number - 1),
        f"ops.{release.domain}_batches",
    )
    if ledger not in release.tables:
        return []
    lines = []
    with engine.connect(project) as connection:
        for feed, last in release.inputs.watermark.items():
            seen = before.inputs.watermark.get(feed, 0) if before else 0
            if last <= seen:
                continue
            [(batches, landed, current, superseded, quarantined)] = connection.execute(f"""
                select count(*), sum(rows_landed), sum(rows_current), sum(rows_superseded),
                    sum(rows_quarantined)
                from {rows_of(ledger)} where feed = {engine.text(feed)} and batch_number > {seen}
            """).fetchall()
            if batches:
                lines.append(
                    f"  {feed}: {landed:,} rows in from {batches:,} batch{'es' * (batches > 1)}: "
                    f"{current:,} merged, {superseded:,} superseded, {quarantined:,} quarantined"
                )
            if quarantined:
                reasons = connection.execute(f"""
                    select reason, count(*) from (
                        select unnest(reasons) as reason
                        from {rows_of(f"silver.{feed}_quarantine")} where batch_number > {seen}
                    ) group by reason order by count(*) desc, reason
                """).fetchall()
                lines += [f"    {count:>7,}  {reason}" for reason, count in reasons]
    return lines or ["  No new rows."]
