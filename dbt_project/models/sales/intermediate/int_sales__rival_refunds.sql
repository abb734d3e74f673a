{{ rival_versions(ref('stg_sales__refunds'), 'refunds', key='refund_id', updated_at='updated_at') }}
