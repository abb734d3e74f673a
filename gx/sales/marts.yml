# One row: the last day with a completed sale, as each mart has it.
rows: |
  select
      max(partition_date)::varchar as summary_day,
      (select max(data_date)::varchar from gold.product_performance) as product_day,
      (select max(data_date)::varchar from gold.customer_segments) as customer_day,
      current_date - max(partition_date) as days_since_last_sale
  from gold.daily_sales_summary
  where completed_transactions > 0
  having count(*) > 0
expectations:
  - type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: summary_day, column_B: product_day}
    severity: warning
    meta: {name: products_are_as_fresh_as_the_summary, owner: sales-data}
  - type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: summary_day, column_B: customer_day}
    severity: warning
    meta: {name: customers_are_as_fresh_as_the_summary, owner: sales-data}
  - type: expect_column_max_to_be_between
    kwargs: {column: days_since_last_sale, max_value: 2}
    severity: warning
    meta: {name: last_sale_is_recent, owner: sales-data}
