models:
  - name: customer_segments
    description: |
      What each customer spent, day by day.

      - Grain: one row per `data_date` and `customer_id` with a completed sale.
      - Filters: completed sales, before refunds.
      - Time zone: `business_time_zone`, UTC by default.
      - Late data: a late, corrected or refunded sale restates its day, however old. A changed customer restates every day that they bought.
      - Publish deadline: within the hour after a batch lands.
      - Owner: sales-data.
    data_tests:
      - grain:
          name: customer_segments_has_its_grain
          arguments: {key: [data_date, customer_id], within_partition: true}
    columns:
      - name: data_date
        data_type: date
        description: The day of the sales.
      - name: customer_id
        data_type: varchar
        description: The customer.
      - name: customer_segment
        data_type: varchar
        description: Their current segment, or `Unknown` if they are not in `customers`.
      - name: purchase_count
        data_type: bigint
        description: Completed sales.
      - name: total_spend
        data_type: decimal(18, 4)
        description: Their total.
      - name: value_tier
        data_type: varchar
        description: By `total_spend`, `High Value` above 1000, `Medium Value` above 500, else `Low Value`.
      - name: first_purchase_at
        data_type: timestamp with time zone
        description: The first of those sales.
      - name: last_purchase_at
        data_type: timestamp with time zone
        description: The last of those sales.
      - name: month_start
        data_type: date
        description: The month, by which the table is partitioned.

unit_tests:
  - name: tiers_start_above_their_threshold_and_strangers_are_unknown
    model: customer_segments
    given:
      - input: ref('fct_order_item')
        format: csv
        rows: |
          customer_id,status,total_amount
          C1,completed,500
          C1,cancelled,900
          C2,completed,500.01
          C3,completed,1000
          C4,completed,1000.01
      - input: ref('customers')
        rows: [{customer_id: C1, customer_segment: Premium}]
    expect:
      format: csv
      rows: |
        customer_id,customer_segment,value_tier
        C1,Premium,Low Value
        C2,Unknown,Medium Value
        C3,Unknown,Medium Value
        C4,Unknown,High Value
