{{ config(materialized='view') }}

with flights as (
    select * from {{ ref('stg_flights__flights') }}
    where reasons is null
),

airports as (
    select * from {{ ref('airports') }}
),

scheduled as (
    select
        flights.*,
        dests.time_zone as dest_time_zone,
        {{ local_to_instant(clock_time('flights.flight_date', 'flights.crs_dep_time'), 'origins.time_zone') }}
            as scheduled_departure_at
    from flights
    left join airports as origins on flights.origin = origins.airport_code
    left join airports as dests on flights.dest = dests.airport_code
),

{% set leaves = instant_to_local('scheduled_departure_at', 'dest_time_zone') -%}
{% set lands = clock_time('cast(' ~ leaves ~ ' as date)', 'crs_arr_time') -%}

timed as (
    select
        *,
        case
            when dest_time_zone is null then null
            when crs_elapsed_time is not null
                then {{ add_minutes('scheduled_departure_at', 'crs_elapsed_time') }}
            -- With no scheduled duration: when the destination's clock next shows the arrival time.
            when {{ lands }} > {{ leaves }} then {{ local_to_instant(lands, 'dest_time_zone') }}
            else {{ local_to_instant(lands ~ ' + interval 1 day', 'dest_time_zone') }}
        end as scheduled_arrival_at
    from scheduled
)

select
    flight_date,
    carrier_code,
    flight_number,
    origin,
    dest,
    {{ four_digits('crs_dep_time') }} as scheduled_departure_hhmm,
    tail_number,
    case
        when cancelled then 'cancelled'
        when diverted then 'diverted'
        when cancelled is null or diverted is null or arr_delay is null then 'unknown'
        when arr_delay >= 15 then 'late'
        else 'on_time'
    end as outcome,
    cancelled as is_cancelled,
    diverted as is_diverted,
    case cancellation_code
        when 'A' then 'carrier'
        when 'B' then 'weather'
        when 'C' then 'nas'
        when 'D' then 'security'
        else cancellation_code
    end as cancellation_reason,
    {{ four_digits('dep_time') }} as departure_hhmm,
    {{ four_digits('crs_arr_time') }} as scheduled_arrival_hhmm,
    {{ four_digits('arr_time') }} as arrival_hhmm,
    scheduled_departure_at,
    -- Schedule plus delay, because an actual HHMM does not say on which day it fell.
    {{ add_minutes('scheduled_departure_at', 'dep_delay') }} as departed_at,
    {{ add_minutes('scheduled_arrival_at', 'arr_delay') }} as arrived_at,
    dep_delay as dep_delay_minutes,
    arr_delay as arr_delay_minutes,
    taxi_out as taxi_out_minutes,
    taxi_in as taxi_in_minutes,
    air_time as air_time_minutes,
    distance as distance_miles,
    carrier_delay as carrier_delay_minutes,
    weather_delay as weather_delay_minutes,
    nas_delay as nas_delay_minutes,
    security_delay as security_delay_minutes,
    late_aircraft_delay as late_aircraft_delay_minutes,
    month_start,
    batch_id,
    batch_number,
    row_number
from timed
