select
    format('P{:03d}', n) as product_id,
    word || ' ' || ['Lamp', 'Jacket', 'Headphones', 'Racket', 'Atlas'][n % 5 + 1] as product_name,
    ['Home', 'Clothing', 'Electronics', 'Sports', 'Books'][n % 5 + 1] as category,
    (499 + n * n * 37 % 240 * 100) * 0.01 as base_price
from invented
where n <= 50
order by n
