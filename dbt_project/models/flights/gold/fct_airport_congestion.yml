models:
  - name: fct_airport_congestion
    description: |
      How busy each airport is, and how long aircraft taxi there.

      - Grain: one row per `month_start` and `airport_code`.
      - Filters: counts are of scheduled flights, as BTS has them; taxi-in times leave out diverted flights.
      - Time zone: a flight's month is that of its local date of departure.
      - Late data: any new or superseded row restates its month.
      - Publish deadline: within a day after a month lands.
      - Owner: flight-data.
    data_tests:
      - grain:
          name: fct_airport_congestion_has_its_grain
          arguments: {key: [month_start, airport_code]}
    columns:
      - name: month_start
        data_type: date
        description: The first day of the month.
      - name: airport_code
        data_type: varchar
        description: The airport.
      - name: departures
        data_type: bigint
        description: Flights scheduled to leave it.
      - name: arrivals
        data_type: bigint
        description: Flights scheduled to arrive at it.
      - name: avg_taxi_out_minutes
        data_type: decimal(18, 2)
        description: The mean time from gate to take-off.
      - name: p90_taxi_out_minutes
        data_type: integer
        description: The least such time that 90% of flights did not exceed.
      - name: avg_taxi_in_minutes
        data_type: decimal(18, 2)
        description: The mean time from landing to gate.
      - name: p90_taxi_in_minutes
        data_type: integer
        description: The least such time that 90% of flights did not exceed.
      - name: busiest_hour
        data_type: integer
        description: The local hour, 0 to 23, with the most scheduled movements; the earliest on a tie.

unit_tests:
  - name: airports_get_their_taxi_percentile_and_busiest_hour
    model: fct_airport_congestion
    given:
      - input: ref('flights')
        format: csv
        rows: |
          month_start,origin,dest,outcome,scheduled_departure_hhmm,scheduled_arrival_hhmm,taxi_out_minutes,taxi_in_minutes
          2026-01-01,OKC,DEN,on_time,0605,2400,10,4
          2026-01-01,OKC,DEN,late,0910,0030,30,5
          2026-01-01,OKC,DEN,diverted,0955,1100,11,90
          2026-01-01,OKC,DEN,cancelled,0659,1200,,
    expect:
      format: csv
      rows: |
        airport_code,departures,arrivals,avg_taxi_out_minutes,p90_taxi_out_minutes,avg_taxi_in_minutes,p90_taxi_in_minutes,busiest_hour
        OKC,4,0,17,30,,,6
        DEN,0,4,,,4.5,5,0
