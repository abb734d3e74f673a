models:
  - name: flights
    description: >
      Every current flight, partitioned by month. The key (date, carrier, flight number, origin,
      destination, scheduled departure) can occur twice in one batch, and BTS counts both rows.
      `*_hhmm` are local clock times as BTS gives them; `*_at` are instants.
  - name: flights_superseded
    description: Which valid rows were superseded, and by which batch. Their values are in bronze.
  - name: flights_quarantine
    description: Invalid flight records, as they arrived.
