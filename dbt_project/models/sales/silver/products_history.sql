{{ history(
    'stg_sales__products', 'int_sales__rival_products',
    key='product_id', attributes=['product_name', 'category', 'base_price']
) }}
