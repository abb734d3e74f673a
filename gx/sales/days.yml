# The latest 400 days of the daily summary.
rows: |
  select partition_date, total_transactions, unique_customers, completion_rate, gross_amount,
      total_revenue, net_revenue + refunded_amount as net_plus_refunds,
      completed_transactions + cancelled_transactions as closed_transactions
  from gold.daily_sales_summary
  order by partition_date desc
  limit 400
expectations:
  - type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: net_plus_refunds, column_B: total_revenue}
    meta: {name: net_revenue_and_refunds_make_revenue}
  - type: expect_column_pair_values_a_to_be_greater_than_b
    kwargs: {column_A: gross_amount, column_B: total_revenue, or_equal: true}
    meta: {name: revenue_is_within_gross_amount}
  - type: expect_column_pair_values_a_to_be_greater_than_b
    kwargs: {column_A: total_transactions, column_B: closed_transactions, or_equal: true}
    meta: {name: statuses_are_within_transactions}
  - type: expect_column_pair_values_a_to_be_greater_than_b
    kwargs: {column_A: total_transactions, column_B: unique_customers, or_equal: true}
    meta: {name: customers_are_within_transactions}
  - type: expect_column_values_to_not_be_null
    kwargs: {column: completion_rate}
    meta: {name: every_day_has_a_completion_rate}
  - type: expect_column_values_to_be_between
    kwargs: {column: completion_rate, min_value: 0, max_value: 100}
    meta: {name: completion_rate_is_a_percentage}
  - type: expect_column_max_to_be_between
    kwargs: {column: total_transactions, min_value: 20, max_value: 1000000}
    severity: warning
    meta: {name: busiest_day_has_usual_volume, owner: sales-data}
