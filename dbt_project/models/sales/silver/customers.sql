{{ current_versions('stg_sales__customers', 'int_sales__rival_customers', key='customer_id') }}
