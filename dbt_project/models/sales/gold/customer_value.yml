models:
  - name: customer_value
    description: |
      What each customer has spent over all time.

      - Grain: one row per `customer_id` with a completed sale.
      - Filters: completed sales, before refunds.
      - Time zone: `business_time_zone`, UTC by default.
      - Late data: summed again from `customer_segments` on every run.
      - Publish deadline: within the hour after a batch lands.
      - Owner: sales-data.
    data_tests:
      - grain:
          name: customer_value_has_its_grain
          arguments: {key: [customer_id]}
    columns:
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
        data_type: decimal(38, 4)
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

unit_tests:
  - name: lifetime_tier_follows_the_sum_of_the_days
    model: customer_value
    given:
      - input: ref('customer_segments')
        format: csv
        rows: |
          customer_id,purchase_count,total_spend,first_purchase_at,last_purchase_at
          C1,1,400,2026-01-01 10:00:00+00,2026-01-01 10:00:00+00
          C1,2,700,2026-02-01 09:00:00+00,2026-02-01 17:00:00+00
    expect:
      format: csv
      rows: |
        purchase_count,value_tier,first_purchase_at,last_purchase_at
        3,High Value,2026-01-01 10:00:00+00,2026-02-01 17:00:00+00
