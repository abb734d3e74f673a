{{ superseded_versions('int_sales__rival_refunds', key='refund_id') }}
