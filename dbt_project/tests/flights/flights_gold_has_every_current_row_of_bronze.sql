-- Over all time, so that a month which should have been recomputed and was not shows too.
with ledger as (
    select coalesce(sum(rows_current), 0) as flights from {{ ref('flights_batches') }}
),

carriers as (
    select coalesce(sum(scheduled_flights), 0) as flights from {{ ref('fct_monthly_otp') }}
),

differences as (
    {{ disagreement('ledger', 'carriers', 'fct_monthly_otp') }}
)

select * from differences
