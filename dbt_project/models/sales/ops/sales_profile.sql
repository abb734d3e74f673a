{{ replaces('batch_id') }}

{{ batch_profile(
    'sales', 'sales', ref('stg_sales__sales'),
    numbers=['quantity', 'unit_price', 'total_amount'],
    others=[
        'transaction_id', 'customer_id', 'product_id', 'transaction_timestamp',
        'payment_method', 'store_id', 'status', 'updated_at',
    ]
) }}
union all
{{ batch_profile(
    'sales', 'refunds', ref('stg_sales__refunds'),
    numbers=['quantity', 'amount'], others=['refund_id', 'transaction_id', 'refunded_at', 'updated_at']
) }}
union all
{{ batch_profile(
    'sales', 'products', ref('stg_sales__products'),
    numbers=['base_price'], others=['product_id', 'product_name', 'category']
) }}
union all
-- Not the name: its minimum and maximum would be two customers' names.
{{ batch_profile(
    'sales', 'customers', ref('stg_sales__customers'),
    numbers=[], others=['customer_id', 'customer_segment', 'city', 'country', 'signup_date']
) }}
