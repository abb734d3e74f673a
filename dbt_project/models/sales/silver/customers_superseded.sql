{{ superseded_versions('int_sales__rival_customers', key='customer_id') }}
