-- Month by month, every mart has silver's flights: none is lost, and no join fans out.
{% set months = ref('int_flights__changed_months') -%}

with silver as (
    select
        month_start,
        count(*) as flights,
        coalesce(sum(carrier_delay_minutes), 0) + coalesce(sum(weather_delay_minutes), 0)
        + coalesce(sum(nas_delay_minutes), 0) + coalesce(sum(security_delay_minutes), 0)
        + coalesce(sum(late_aircraft_delay_minutes), 0) as minutes
    from {{ changed_periods(ref('flights'), 'month_start', months) }}
    group by month_start
),

{% set marts = [
    ('fct_monthly_otp', 'scheduled_flights', 'flights'),
    ('fct_route_performance', 'scheduled_flights', 'flights'),
    ('fct_airport_congestion', 'departures', 'flights'),
    ('fct_airport_congestion', 'arrivals', 'flights'),
    ('fct_delay_causes', 'total_delay_minutes', 'minutes'),
] -%}

differences as (
    {% for mart, measure, in_silver in marts -%}
        {{ disagreement(
            '(select month_start, ' ~ in_silver ~ ' as total from silver)',
            '(select month_start, sum(' ~ measure ~ ') from ' ~ changed_periods(ref(mart), 'month_start', months) ~ ' group by all)',
            mart ~ '.' ~ measure
        ) }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select * from differences
