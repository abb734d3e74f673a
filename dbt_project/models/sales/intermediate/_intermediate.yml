models:
  - name: int_sales__rival_sales
    description: Every valid version of the sales that have several, and which one wins.
  - name: int_sales__rival_refunds
    description: Every valid version of the refunds that have several, and which one wins.
  - name: int_sales__rival_products
    description: Every valid version of the products that have several. The last one landed wins.
  - name: int_sales__rival_customers
    description: Every valid version of the customers that have several. The last one landed wins.
  - name: int_sales__changed_days
    description: The days whose sales or refunds this build changes.
  - name: int_sales__relabelled_days
    description: Those days, and the days on which a changed product or customer has a sale.

unit_tests:
  - name: the_greatest_updated_at_wins_then_the_later_batch_then_the_later_row
    model: int_sales__rival_sales
    given:
      - input: ref('stg_sales__sales')
        format: csv
        rows: |
          transaction_id,batch_number,row_number,updated_at,reasons
          stale,1,1,2026-01-05,
          stale,2,1,2026-01-04,
          tied,1,9,2026-01-05,
          tied,2,2,2026-01-05,
          tied,2,3,2026-01-05,
          inherits,1,3,2026-01-05,
          inherits,2,4,,
          inherits,3,1,2026-01-04,
          lowest,1,4,,
          lowest,2,5,2020-01-01,
          unrivalled,1,5,,
          unrivalled,2,6,2026-01-05,[total_mismatch]
    expect:
      format: csv
      rows: |
        transaction_id,batch_number,row_number,is_current
        stale,1,1,true
        stale,2,1,false
        tied,1,9,false
        tied,2,2,false
        tied,2,3,true
        inherits,1,3,false
        inherits,2,4,true
        inherits,3,1,false
        lowest,1,4,false
        lowest,2,5,true
