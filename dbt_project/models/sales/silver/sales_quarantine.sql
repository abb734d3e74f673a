{{ replaces(['batch_number', 'row_number'], listed_in='stg_sales__sales') }}

{{ quarantined_rows('stg_sales__sales') }}
