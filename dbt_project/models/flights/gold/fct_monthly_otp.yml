models:
  - name: fct_monthly_otp
    description: |
      Each carrier's punctuality, as BTS reports it.

      - Grain: one row per `month_start` and `carrier_code`.
      - Filters: none.
      - Time zone: a flight's month is that of its local date of departure.
      - Late data: any new or superseded row restates its month.
      - Publish deadline: within a day after a month lands.
      - Owner: flight-data.
    data_tests:
      - grain:
          name: fct_monthly_otp_has_its_grain
          arguments: {key: [month_start, carrier_code]}
    columns:
      - name: month_start
        data_type: date
        description: The first day of the month.
      - name: carrier_code
        data_type: varchar
        description: BTS's code of the reporting carrier.
      - name: carrier_name
        data_type: varchar
        description: Its name, or its code if the seed `carriers` lacks it.
      - name: scheduled_flights
        data_type: bigint
        description: All flights, whatever their outcome.
      - name: on_time_flights
        data_type: bigint
        description: Flights that arrived less than 15 minutes late.
      - name: late_flights
        data_type: bigint
        description: Flights that arrived 15 minutes late or more.
      - name: cancelled_flights
        data_type: bigint
        description: Cancelled flights.
      - name: diverted_flights
        data_type: bigint
        description: Diverted flights that were not also cancelled.
      - name: unknown_flights
        data_type: bigint
        description: Flights with an empty flag or arrival delay.
      - name: on_time_pct
        data_type: decimal(18, 2)
        description: On-time flights as a percentage of those with a known outcome, cancelled and diverted included.
      - name: avg_dep_delay_minutes
        data_type: decimal(18, 2)
        description: The mean over flights that have one; early is negative.
      - name: avg_arr_delay_minutes
        data_type: decimal(18, 2)
        description: The mean over flights that have one; early is negative.

unit_tests:
  - name: on_time_pct_counts_cancelled_and_diverted_but_not_unknown
    model: fct_monthly_otp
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
      - input: ref('carriers')
        rows: []
    expect:
      rows:
        - {carrier_name: AA, scheduled_flights: 5, on_time_pct: 25, avg_arr_delay_minutes: 2.5}
