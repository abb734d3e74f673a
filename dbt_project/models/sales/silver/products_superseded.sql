{{ superseded_versions('int_sales__rival_products', key='product_id') }}
