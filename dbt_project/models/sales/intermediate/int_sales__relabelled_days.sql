with batches as (
    select batch_id from {{ pinned_batches('sales') }}
),

changed_products as (
    select product_id from {{ ref('products_history') }}
    where batch_id in (select batches.batch_id from batches)
),

changed_customers as (
    select customer_id from {{ ref('customers_history') }}
    where batch_id in (select batches.batch_id from batches)
),

days as (
    select partition_date from {{ ref('int_sales__changed_days') }}
    union
    select partition_date from {{ ref('sales') }}
    where product_id in (select changed_products.product_id from changed_products)
    union
    select partition_date from {{ ref('sales') }}
    where customer_id in (select changed_customers.customer_id from changed_customers)
)

select
    partition_date as data_date,
    {{ month_of('partition_date') }} as month_start
from days
