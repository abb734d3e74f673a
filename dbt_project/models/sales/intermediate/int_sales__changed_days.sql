with new_sales as (
    select partition_date from {{ ref('stg_sales__sales') }}
    where reasons is null
),

-- These include the day that a corrected sale has left.
rival_sales as (
    select partition_date from {{ ref('int_sales__rival_sales') }}
),

-- And these the sale that a corrected refund has left.
refunds as (
    select transaction_id from {{ ref('stg_sales__refunds') }}
    where reasons is null
    union all
    select transaction_id from {{ ref('int_sales__rival_refunds') }}
),

refunded_sales as (
    select partition_date from {{ ref('sales') }}
    where transaction_id in (select refunds.transaction_id from refunds)
)

select partition_date from new_sales
union
select partition_date from rival_sales
union
select partition_date from refunded_sales
union
select day from {{ backfill_days('sales') }}
