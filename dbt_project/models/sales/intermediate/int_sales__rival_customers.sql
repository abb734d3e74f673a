{{ rival_versions(ref('stg_sales__customers'), 'customers', key='customer_id') }}
