models:
  - name: daily_sales_summary
    description: |
      The shop, day by day.

      - Grain: one row per `partition_date` that has a sale.
      - Filters: counts and `gross_amount` cover every status; revenue, items and refunds only completed sales.
      - Time zone: `business_time_zone`, UTC by default.
      - Late data: a late, corrected or refunded sale restates its day, however old.
      - Publish deadline: within the hour after a batch lands.
      - Owner: sales-data.
    data_tests:
      - grain:
          name: daily_sales_summary_has_its_grain
          arguments: {key: [partition_date]}
    columns:
      - name: partition_date
        data_type: date
        description: The day of the sales.
      - name: total_transactions
        data_type: bigint
        description: Sales of any status.
      - name: unique_customers
        data_type: bigint
        description: Customers with a sale of any status.
      - name: gross_amount
        data_type: decimal(38, 4)
        description: The total of sales of any status.
      - name: completed_transactions
        data_type: bigint
        description: Completed sales.
      - name: cancelled_transactions
        data_type: bigint
        description: Cancelled sales.
      - name: completion_rate
        data_type: decimal(18, 2)
        description: Completed sales as a percentage of all.
      - name: total_revenue
        data_type: decimal(38, 4)
        description: The total of completed sales.
      - name: avg_transaction_value
        data_type: decimal(18, 2)
        description: Revenue per completed sale; null if there was none.
      - name: total_items_sold
        data_type: bigint
        description: Items in completed sales.
      - name: refunded_amount
        data_type: decimal(38, 4)
        description: Refunds of this day's completed sales.
      - name: net_revenue
        data_type: decimal(38, 4)
        description: Revenue less those refunds.

unit_tests:
  - name: revenue_is_completed_sales_and_ratios_round_half_up
    model: daily_sales_summary
    given:
      - input: ref('fct_order_item')
        format: csv
        rows: |
          partition_date,customer_id,status,quantity,total_amount,refunded_amount
          2026-01-01,C1,completed,1,1.00,0.25
          2026-01-01,C1,completed,2,1.01,0
          2026-01-01,C2,cancelled,5,50,50
          2026-01-02,C2,pending,1,7,0
    expect:
      format: csv
      rows: |
        partition_date,total_transactions,unique_customers,gross_amount,cancelled_transactions,completion_rate,total_revenue,avg_transaction_value,total_items_sold,net_revenue
        2026-01-01,3,2,52.01,1,66.67,2.01,1.01,3,1.76
        2026-01-02,1,1,7,0,0,0,,0,0
