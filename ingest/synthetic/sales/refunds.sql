-- One item back from every 50th sale, which sales.sql always completes.
select
    format('R{:012x}', pick(n, 'refund', 1::bigint << 48)) as refund_id,
    format('T{:012x}', pick(n, 'id', 1::bigint << 48)) as transaction_id,
    1 as quantity,
    (499 + product * product * 37 % 240 * 100) * 0.01 as amount,
    strftime(getvariable('made_at'), '%Y-%m-%dT%H:%M:%SZ') as refunded_at
from (
    select
        n,
        1 + pick(n, 'product', 50) as product
    from range(0, getvariable('row_count'), 50) as numbers (n)
)
