models:
  - name: product_performance
    description: |
      What each product sold, day by day.

      - Grain: one row per `data_date` and `product_id` with a completed sale.
      - Filters: completed sales, before refunds.
      - Time zone: `business_time_zone`, UTC by default.
      - Late data: a late, corrected or refunded sale restates its day, however old. A changed product restates every day that it sold.
      - Publish deadline: within the hour after a batch lands.
      - Owner: sales-data.
    data_tests:
      - grain:
          name: product_performance_has_its_grain
          arguments: {key: [data_date, product_id], within_partition: true}
      - not_null:
          name: every_product_sold_has_a_name
          arguments: {column_name: product_name}
    columns:
      - name: data_date
        data_type: date
        description: The day of the sales.
      - name: product_id
        data_type: varchar
        description: The product.
      - name: product_name
        data_type: varchar
        description: Its current name.
      - name: category
        data_type: varchar
        description: Its current category.
      - name: transaction_count
        data_type: bigint
        description: Completed sales.
      - name: units_sold
        data_type: bigint
        description: Items in them.
      - name: revenue
        data_type: decimal(38, 4)
        description: Their total.
      - name: avg_selling_price
        data_type: decimal(18, 2)
        description: Revenue per item.
      - name: month_start
        data_type: date
        description: The month, by which the table is partitioned.

unit_tests:
  - name: selling_price_is_revenue_per_item_of_completed_sales
    model: product_performance
    given:
      - input: ref('fct_order_item')
        format: csv
        rows: |
          partition_date,product_id,status,quantity,total_amount
          2026-01-01,P1,completed,1,10
          2026-01-01,P1,completed,3,15
          2026-01-01,P1,pending,9,90
      - input: ref('products')
        rows: [{product_id: P1, product_name: Lamp}]
    expect:
      rows:
        - {product_name: Lamp, transaction_count: 2, units_sold: 4, revenue: 25, avg_selling_price: 6.25}
