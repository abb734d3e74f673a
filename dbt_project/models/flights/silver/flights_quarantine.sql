{{ replaces(['batch_number', 'row_number']) }}

with placed as (
    select batch_number from {{ part_of(ref('flights'), 'added') }}
    union all
    select batch_number from {{ ref('int_flights__superseded') }}
),

placed_counts as (
    select
        batch_number,
        count(*) as rows_placed
    from placed
    group by batch_number
),

-- BTS's files rarely have an invalid row, so only batches with rows left over are judged again.
unfinished as (
    select batches.batch_number
    from {{ pinned_batches('flights') }} as batches
    left join placed_counts on batches.batch_number = placed_counts.batch_number
    where batches.rows_landed > coalesce(placed_counts.rows_placed, 0)
)

select
    staged.reasons,
    unnest(staged.arrived) -- noqa: AL03
from {{ ref('stg_flights__flights') }} as staged
inner join unfinished on staged.batch_number = unfinished.batch_number
-- The second half is never true. It keeps DuckDB from judging every row ahead of the join.
where staged.reasons is not null or unfinished.batch_number is null
