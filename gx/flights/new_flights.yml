# The flights that this run adds. The bands are wide enough for any month since 1987.
rows: |
  select outcome, cancellation_reason, tail_number, distance_miles, taxi_out_minutes, arr_delay_minutes,
      nullif(
          carrier_delay_minutes::bigint + weather_delay_minutes + nas_delay_minutes
          + security_delay_minutes + late_aircraft_delay_minutes, 0
      ) - arr_delay_minutes as unexplained_minutes,
      epoch_ms(arrived_at) - epoch_ms(departed_at) as gate_to_gate_ms
  from new.flights
expectations:
  - type: expect_column_values_to_be_in_set
    kwargs: {column: outcome, value_set: [on_time, late, cancelled, diverted, unknown]}
    meta: {name: outcomes_are_the_five}
  - type: expect_column_values_to_not_be_in_set
    kwargs: {column: outcome, value_set: [unknown], mostly: 0.98}
    severity: warning
    meta: {name: few_outcomes_are_unknown, owner: flight-data}
  - type: expect_column_values_to_be_in_set
    kwargs: {column: cancellation_reason, value_set: [carrier, weather, nas, security]}
    severity: warning
    meta: {name: cancellation_reasons_are_bts_codes, owner: flight-data}
  - type: expect_column_values_to_not_be_null
    kwargs: {column: tail_number, mostly: 0.9}
    severity: warning
    meta: {name: most_aircraft_are_named, owner: flight-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: distance_miles, min_value: 5, max_value: 6000}
    severity: warning
    meta: {name: distances_are_domestic, owner: flight-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: taxi_out_minutes, min_value: 0, max_value: 240, mostly: 0.999}
    severity: warning
    meta: {name: taxi_times_are_plausible, owner: flight-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: arr_delay_minutes, min_value: -60, max_value: 180, mostly: 0.9}
    severity: warning
    meta: {name: most_delays_are_under_three_hours, owner: flight-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: unexplained_minutes, min_value: 0, max_value: 0, mostly: 0.99}
    severity: warning
    meta: {name: causes_add_up_to_the_delay, owner: flight-data}
  - type: expect_column_values_to_be_between
    kwargs: {column: gate_to_gate_ms, min_value: 0, mostly: 0.999}
    severity: warning
    meta: {name: flights_arrive_after_they_leave, owner: flight-data}
