seeds:
  - name: airports
    description: >
      The time zone of each airport in the United States and its territories. From the
      airportsdata package (MIT licence; see NOTICE), with a few closed or renamed airports added.
    config:
      column_types: {airport_code: varchar, time_zone: varchar}
    data_tests:
      - grain: {name: airports_has_its_grain, arguments: {key: [airport_code]}}

  - name: carriers
    description: Names of the carriers that report to BTS. Any other carrier is shown by its code.
    config:
      column_types: {carrier_code: varchar, carrier_name: varchar}
