-- In every 100 rows, 20 are dirty, 3 repeat an earlier row, 3 correct one's status and 4 are late.
with slots as (
    select
        i,
        i % 100 as slot,
        -- Repeats and corrections are of the sale five rows up.
        case when slot in (16, 46, 76, 18, 48, 78) then i - 5 else i end as n,
        case when slot % 5 = 4 then slot // 5 % 10 end as fault,
        case when getvariable('periods') = 1 then 3600 else getvariable('periods') * 86400 end as seconds
    from range(getvariable('row_count')) as numbers (i)
),

sales as (
    select
        *,
        1 + pick(n, 'product', 50) as product,
        1 + least(pick(n, 'quantity', 5), pick(n, 'again', 5)) as quantity,
        (499 + product * product * 37 % 240 * 100) * 0.01 as price,
        pick(n, 'status', 100) as status,
        getvariable('made_at')
        - to_seconds(seconds - n * seconds // getvariable('row_count'))
        - to_days(case when slot % 25 = 7 then 1 + pick(n, 'late', 30) else 0 end) as sold_at
    from slots
)

select
    format('T{:012x}', pick(n, 'id', 1::bigint << 48)) as transaction_id,
    case when fault is distinct from 0 then format('C{:04d}', 1 + pick(n, 'customer', 1000)) end as customer_id,
    format('P{:03d}', case when fault = 1 then 900 + product else product end) as product_id,
    case fault when 2 then '1.5' when 3 then '0' else quantity::varchar end::json as quantity,
    case when fault = 4 then -price else price end as unit_price,
    quantity * unit_price + case when fault = 5 then 5 else 0 end as total_amount,
    case fault
        when 6 then 'yesterday'
        when 7 then strftime(sold_at + interval 100 year, '%Y-%m-%dT%H:%M:%SZ')
        else strftime(sold_at, '%Y-%m-%dT%H:%M:%SZ')
    end as transaction_timestamp,
    case
        when fault = 8 then 'cheque'
        else ['credit_card', 'credit_card', 'debit_card', 'cash', 'digital_wallet'][1 + pick(n, 'payment', 5)]
    end as payment_method,
    format('S{:02d}', 1 + pick(n, 'store', 20)) as store_id,
    case
        when fault = 9 then 'lost'
        when slot in (13, 43, 73) then 'pending'
        when slot in (18, 48, 78) or slot % 50 = 0 or status < 88 then 'completed'
        when status < 93 then 'pending'
        else 'cancelled'
    end as status,
    case when slot in (18, 48, 78) then strftime(getvariable('made_at'), '%Y-%m-%dT%H:%M:%SZ') end as updated_at
from sales
