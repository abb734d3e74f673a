{{ rival_versions(ref('stg_sales__sales'), 'sales', key='transaction_id', updated_at='updated_at') }}
