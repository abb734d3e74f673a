select distinct month_start from {{ ref('stg_flights__flights') }}
where month_start is not null
union
-- An empty download changes its month too.
select month_start from {{ ref('stg_flights__monthly_downloads') }}
union
select {{ month_of('day') }} from {{ backfill_days('flights') }}
