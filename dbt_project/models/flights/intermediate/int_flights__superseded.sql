{% set key = 'flight_date, carrier_code, flight_number, origin, dest' -%}
{% set months = ref('int_flights__changed_months') -%}

with downloads as (
    select * from {{ ref('stg_flights__monthly_downloads') }}
),

candidates as not materialized (
    select * from {{ ref('int_flights__flights') }}
    {% if is_merging() -%}
        union all by name
        select * from {{ released('silver.flights', 'month_start', distinct_values(months, 'month_start')) }}
    {%- endif %}
),

-- Nearly every key occurs once. Counting hashes finds the rest without sorting all the rows.
repeated_keys as (
    select hash({{ key }}) as key_hash
    from candidates
    group by key_hash
    having count(*) > 1
),

rivals as (
    select * from candidates
    where hash({{ key }}) in (select repeated_keys.key_hash from repeated_keys)
),

displaced as (
    select
        batch_id,
        batch_number,
        row_number,
        month_start,
        min(batch_number) over (
            partition by {{ key }}, scheduled_departure_hhmm
            order by batch_number range between 1 following and unbounded following
        ) as next_batch,
        row_number < max(row_number) over (partition by row(*columns(* exclude (row_number)))) as is_copy
    from rivals
),

losses as (
    select
        batch_id,
        batch_number,
        row_number,
        month_start,
        case when is_copy then batch_number else next_batch end as winner
    from displaced
    where winner is not null
    union all
    select
        candidates.batch_id,
        candidates.batch_number,
        candidates.row_number,
        candidates.month_start,
        downloads.batch_number as winner
    from candidates
    inner join downloads
        on
            candidates.month_start = downloads.month_start
            and candidates.batch_number < downloads.batch_number
)

select
    batch_id,
    batch_number,
    row_number,
    month_start,
    min(winner) as superseded_by_batch_number
from losses
group by all
