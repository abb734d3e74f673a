with customer_days as (
    select * from {{ ref('customer_segments') }}
),

customers as (
    select
        customer_id,
        customer_segment,
        cast(sum(purchase_count) as bigint) as purchase_count,
        sum(total_spend) as total_spend,
        min(first_purchase_at) as first_purchase_at,
        max(last_purchase_at) as last_purchase_at
    from customer_days
    group by customer_id, customer_segment
)

select
    customer_id,
    customer_segment,
    purchase_count,
    total_spend,
    {{ value_tier('total_spend') }} as value_tier,
    first_purchase_at,
    last_purchase_at
from customers
