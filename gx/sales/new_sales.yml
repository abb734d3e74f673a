# The shape of the sales that this run adds. These bands fit the demo shop: set your own.
rows: |
  select quantity, unit_price, total_amount, status, payment_method, store_id,
      customers.customer_id as known_customer_id
  from new.sales
  left join silver.customers using (customer_id)
  -- A handful of rows has no distribution.
  where (select count(*) from new.sales) >= 20
expectations:
  - type: expect_column_values_to_not_be_null
    kwargs: {column: known_customer_id, mostly: 0.9}
    severity: warning
    meta: {name: most_customers_are_known, owner: sales-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: quantity, max_value: 100, mostly: 0.99}
    severity: warning
    meta: {name: quantities_are_retail_sized, owner: sales-data}
  - type: expect_column_median_to_be_between
    kwargs: {column: unit_price, min_value: 5, max_value: 500}
    severity: warning
    meta: {name: median_price_is_usual, owner: sales-data}
  - type: expect_column_mean_to_be_between
    kwargs: {column: total_amount, min_value: 20, max_value: 1500}
    severity: warning
    meta: {name: mean_total_is_usual, owner: sales-data}
  - type: expect_column_most_common_value_to_be_in_set
    kwargs: {column: status, value_set: [completed], ties_okay: true}
    severity: warning
    meta: {name: most_sales_complete, owner: sales-data}
  - type: expect_column_unique_value_count_to_be_between
    kwargs: {column: payment_method, min_value: 2}
    severity: warning
    meta: {name: several_payment_methods_are_used, owner: sales-data}
