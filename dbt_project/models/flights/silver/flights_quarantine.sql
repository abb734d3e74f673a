{{ replaces(['batch_number', 'row_number']) }}

{{ quarantined_rows('stg_flights__flights') }}
