{{ current_versions('stg_sales__refunds', 'int_sales__rival_refunds', key='refund_id') }}
