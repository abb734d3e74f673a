rows: |
  select month_start, carrier_code, carrier_name, scheduled_flights, on_time_pct,
      on_time_flights + late_flights + cancelled_flights + diverted_flights + unknown_flights
          as flights_by_outcome,
      carrier_delay_pct + weather_delay_pct + nas_delay_pct + security_delay_pct
          + late_aircraft_delay_pct as all_causes_pct
  from gold.fct_monthly_otp
  left join gold.fct_delay_causes using (month_start, carrier_code)
expectations:
  - type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: flights_by_outcome, column_B: scheduled_flights}
    meta: {name: outcomes_add_up_to_scheduled_flights}
  - type: expect_column_values_to_be_between
    kwargs: {column: on_time_pct, min_value: 0, max_value: 100}
    meta: {name: on_time_pct_is_a_percentage}
  - type: expect_column_values_to_be_between
    # Five shares, each rounded to a hundredth.
    kwargs: {column: all_causes_pct, min_value: 99.97, max_value: 100.03}
    meta: {name: cause_shares_add_up_to_the_whole}
  - type: expect_column_values_to_not_be_null
    kwargs: {column: carrier_name}
    meta: {name: every_carrier_has_a_name}
  - type: expect_column_max_to_be_between
    kwargs: {column: scheduled_flights, min_value: 100, max_value: 200000}
    severity: warning
    meta: {name: largest_carrier_has_usual_volume, owner: flight-data}
