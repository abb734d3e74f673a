# One row: the last month as each mart has it, and how flights fared overall.
rows: |
  select
      max(month_start)::varchar as carrier_month,
      (select max(month_start)::varchar from gold.fct_route_performance) as route_month,
      (select max(month_start)::varchar from gold.fct_airport_congestion) as airport_month,
      date_diff('month', max(month_start), current_date) as months_since_last_flight,
      median(on_time_pct) as median_on_time_pct
  from gold.fct_monthly_otp
  having count(*) > 0
expectations:
  - type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: carrier_month, column_B: route_month}
    severity: warning
    meta: {name: routes_are_as_fresh_as_carriers, owner: flight-data}
  - type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: carrier_month, column_B: airport_month}
    severity: warning
    meta: {name: airports_are_as_fresh_as_carriers, owner: flight-data}
  - type: expect_column_max_to_be_between
    # BTS publishes a month six to eight weeks after it ends.
    kwargs: {column: months_since_last_flight, max_value: 4}
    severity: warning
    meta: {name: last_month_is_recent, owner: flight-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: median_on_time_pct, min_value: 45, max_value: 95}
    severity: warning
    meta: {name: on_time_rate_is_usual, owner: flight-data}
