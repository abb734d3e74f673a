models:
  - name: fct_route_performance
    description: |
      How reliable each route is, in each direction.

      - Grain: one row per `month_start`, `origin` and `dest`.
      - Filters: none.
      - Time zone: a flight's month is that of its local date of departure.
      - Late data: any new or superseded row restates its month.
      - Publish deadline: within a day after a month lands.
      - Owner: flight-data.
    data_tests:
      - grain:
          name: fct_route_performance_has_its_grain
          arguments: {key: [month_start, origin, dest], within_partition: true}
    columns:
      - name: month_start
        data_type: date
        description: The first day of the month.
      - name: origin
        data_type: varchar
        description: The airport of departure.
      - name: dest
        data_type: varchar
        description: The scheduled airport of arrival.
      - name: scheduled_flights
        data_type: bigint
        description: All flights, whatever their outcome.
      - name: on_time_flights
        data_type: bigint
        description: Flights that arrived less than 15 minutes late.
      - name: cancelled_flights
        data_type: bigint
        description: Cancelled flights.
      - name: unknown_flights
        data_type: bigint
        description: Flights with an empty flag or arrival delay.
      - name: cancellation_pct
        data_type: decimal(18, 2)
        description: Cancelled flights as a percentage of all.
      - name: on_time_pct
        data_type: decimal(18, 2)
        description: On-time flights as a percentage of those with a known outcome, cancelled and diverted included.
      - name: avg_arr_delay_minutes
        data_type: decimal(18, 2)
        description: The mean over flights that have one; early is negative.

unit_tests:
  - name: cancellation_pct_is_of_all_scheduled_flights
    model: fct_route_performance
    given:
      - input: ref('flights')
        format: csv
        rows: |
          carrier_code,outcome,arr_delay_minutes
          AA,on_time,-10
          AA,late,15
          AA,cancelled,
          AA,diverted,
          AA,unknown,
    expect:
      rows:
        - {scheduled_flights: 5, cancellation_pct: 20, on_time_pct: 25}
