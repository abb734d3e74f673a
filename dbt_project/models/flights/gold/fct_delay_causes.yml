models:
  - name: fct_delay_causes
    description: |
      What carriers put their arrival delays down to.

      - Grain: one row per `month_start` and `carrier_code`.
      - Filters: none; BTS gives causes for late arrivals since June 2003.
      - Time zone: a flight's month is that of its local date of departure.
      - Late data: any new or superseded row restates its month.
      - Publish deadline: within a day after a month lands.
      - Owner: flight-data.
    data_tests:
      - grain:
          name: fct_delay_causes_has_its_grain
          arguments: {key: [month_start, carrier_code]}
    columns:
      - name: month_start
        data_type: date
        description: The first day of the month.
      - name: carrier_code
        data_type: varchar
        description: BTS's code of the reporting carrier.
      - name: carrier_delay_minutes
        data_type: bigint
        description: Minutes put down to the carrier.
      - name: weather_delay_minutes
        data_type: bigint
        description: Minutes put down to extreme weather.
      - name: nas_delay_minutes
        data_type: bigint
        description: Minutes put down to the National Aviation System.
      - name: security_delay_minutes
        data_type: bigint
        description: Minutes put down to security.
      - name: late_aircraft_delay_minutes
        data_type: bigint
        description: Minutes put down to the aircraft's late arrival.
      - name: total_delay_minutes
        data_type: bigint
        description: The five causes together.
      - name: carrier_delay_pct
        data_type: decimal(18, 2)
        description: The percentage put down to the carrier; null if there was no delay.
      - name: weather_delay_pct
        data_type: decimal(18, 2)
        description: The percentage put down to extreme weather; null if there was no delay.
      - name: nas_delay_pct
        data_type: decimal(18, 2)
        description: The percentage put down to the National Aviation System; null if there was no delay.
      - name: security_delay_pct
        data_type: decimal(18, 2)
        description: The percentage put down to security; null if there was no delay.
      - name: late_aircraft_delay_pct
        data_type: decimal(18, 2)
        description: The percentage put down to the aircraft's late arrival; null if there was no delay.

unit_tests:
  - name: shares_are_of_the_minutes_that_have_a_cause
    model: fct_delay_causes
    given:
      - input: ref('flights')
        format: csv
        rows: |
          carrier_code,carrier_delay_minutes,nas_delay_minutes
          AA,10,
          AA,,20
          DL,,
    expect:
      format: csv
      rows: |
        carrier_code,total_delay_minutes,carrier_delay_pct,nas_delay_pct,weather_delay_pct
        AA,30,33.33,66.67,0
        DL,0,,,
