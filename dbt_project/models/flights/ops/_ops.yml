models:
  - name: flights_batches
    description: For each batch, how many of its rows are current, superseded and quarantined.
    data_tests:
      - every_row_is_accounted_for: {name: every_flights_row_is_accounted_for}
      - batch_is_mostly_valid:
          name: flights_batch_is_mostly_valid
          arguments:
            quarantines: ["ref('flights_quarantine')"]
      - columns_are_steady:
          name: flights_columns_are_steady
          config: {severity: warn, meta: {owner: flight-data}}

  - name: flights_profile
    description: For each batch and column, its size, completeness, distinct count and range.
    data_tests:
      - relative_change:
          name: flights_volume_is_usual
          arguments:
            column_name: rows_landed
            order_by: batch_number
            window: 3
            max_decrease: 0.35
            max_increase: 0.5
            judge: batches
          config:
            where: column_name = 'flight_date'
            severity: warn
            meta: {owner: flight-data}
      - absolute_change:
          name: flights_columns_stay_filled
          arguments:
            column_name: completeness
            order_by: batch_number
            group_by: [column_name]
            window: 5
            min_history: 3
            max_decrease: 0.5
            judge: batches
          config:
            where: rows_landed >= 20
            severity: warn
            meta: {owner: flight-data}
