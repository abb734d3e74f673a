{{ config(partition_by='month_start') }}
{{ replaces('month_start', listed_in='int_flights__changed_months') }}

with flights as (
    select * from {{ changed_periods(ref('flights'), 'month_start') }}
),

routes as (
    select
        month_start,
        origin,
        dest,
        count(*) as scheduled_flights,
        count(*) filter (where outcome = 'on_time') as on_time_flights,
        count(*) filter (where outcome = 'cancelled') as cancelled_flights,
        count(*) filter (where outcome = 'unknown') as unknown_flights,
        {{ ratio('sum(arr_delay_minutes)', 'count(arr_delay_minutes)') }} as avg_arr_delay_minutes
    from flights
    group by month_start, origin, dest
)

select
    month_start,
    origin,
    dest,
    scheduled_flights,
    on_time_flights,
    cancelled_flights,
    unknown_flights,
    {{ percent('cancelled_flights', 'scheduled_flights') }} as cancellation_pct,
    {{ on_time_pct() }} as on_time_pct,
    avg_arr_delay_minutes
from routes
