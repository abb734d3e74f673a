{{ rival_versions(ref('stg_sales__products'), 'products', key='product_id') }}
