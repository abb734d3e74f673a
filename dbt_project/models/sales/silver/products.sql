{{ current_versions('stg_sales__products', 'int_sales__rival_products', key='product_id') }}
