models:
  - name: fct_order_item
    description: |
      Each sale, with what has been refunded of it.

      - Grain: one row per `transaction_id`.
      - Filters: none; every status.
      - Time zone: `business_time_zone`, UTC by default.
      - Late data: a late, corrected or refunded sale restates its day, however old.
      - Publish deadline: within the hour after a batch lands.
      - Owner: sales-data.
    data_tests:
      - grain:
          name: fct_order_item_has_its_grain
          arguments: {key: [transaction_id], within_partition: true}
      - holds:
          name: refunds_stay_within_their_sale
          arguments: {expressions: [refunded_amount <= total_amount, refunded_quantity <= quantity]}
          config: {severity: warn, meta: {owner: sales-data}}
    columns:
      - name: transaction_id
        data_type: varchar
        description: The sale.
      - name: partition_date
        data_type: date
        description: The day of the sale.
      - name: transaction_timestamp
        data_type: timestamp with time zone
        description: When it was made.
      - name: customer_id
        data_type: varchar
        description: The buyer, who may be missing from `customers`.
      - name: product_id
        data_type: varchar
        description: What was sold.
      - name: store_id
        data_type: varchar
        description: Where it was sold.
      - name: payment_method
        data_type: varchar
        description: How it was paid.
      - name: status
        data_type: varchar
        description: Completed, pending or cancelled.
      - name: quantity
        data_type: integer
        description: Items sold.
      - name: unit_price
        data_type: decimal(18, 4)
        description: The price of one.
      - name: total_amount
        data_type: decimal(18, 4)
        description: What was charged.
      - name: refunded_quantity
        data_type: bigint
        description: Items refunded, whenever that was.
      - name: refunded_amount
        data_type: decimal(18, 4)
        description: Money refunded, whenever that was.
      - name: net_amount
        data_type: decimal(18, 4)
        description: What was charged, less what was refunded.

unit_tests:
  - name: refunds_add_up_on_their_sale_without_repeating_it
    model: fct_order_item
    given:
      - input: ref('sales')
        format: csv
        rows: |
          transaction_id,total_amount
          T1,100
          T2,40
      - input: ref('refunds')
        format: csv
        rows: |
          transaction_id,quantity,amount
          T1,1,10.10
          T1,2,20.20
    expect:
      format: csv
      rows: |
        transaction_id,refunded_quantity,refunded_amount,net_amount
        T1,3,30.30,69.70
        T2,0,0,40
