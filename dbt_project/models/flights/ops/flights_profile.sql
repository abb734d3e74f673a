{{ replaces('batch_id') }}

{{ batch_profile(
    'flights', 'flights', ref('stg_flights__flights'),
    numbers=[
        'dep_delay', 'arr_delay', 'crs_elapsed_time', 'taxi_out', 'taxi_in', 'air_time', 'distance',
        'carrier_delay', 'weather_delay', 'nas_delay', 'security_delay', 'late_aircraft_delay',
    ],
    others=[
        'flight_date', 'carrier_code', 'flight_number', 'origin', 'dest', 'tail_number', 'cancelled',
        'diverted', 'cancellation_code', 'crs_dep_time', 'dep_time', 'crs_arr_time', 'arr_time',
    ]
) }}
