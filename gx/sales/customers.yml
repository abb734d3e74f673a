rows: select customer_segment, value_tier from gold.customer_value
expectations:
  - type: expect_column_values_to_be_in_set
    kwargs: {column: value_tier, value_set: [High Value, Medium Value, Low Value]}
    meta: {name: value_tiers_are_the_three}
  - type: expect_column_values_to_be_in_set
    kwargs: {column: customer_segment, value_set: [Premium, Regular, Budget, Business, Unknown]}
    severity: warning
    meta: {name: segments_are_known, owner: sales-data}
