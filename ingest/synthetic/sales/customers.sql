select
    format('C{:04d}', n) as customer_id,
    name as customer_name,
    ['Premium', 'Regular', 'Regular', 'Regular', 'Budget', 'Budget', 'Business'][n % 7 + 1] as customer_segment,
    email,
    phone,
    city,
    'US' as country,
    date '2020-01-01' + (n * 61 % 1500)::integer as signup_date
from invented
order by n
