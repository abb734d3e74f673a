{{ history(
    'stg_sales__customers', 'int_sales__rival_customers',
    key='customer_id', attributes=['customer_name', 'customer_segment', 'city', 'country', 'signup_date']
) }}
