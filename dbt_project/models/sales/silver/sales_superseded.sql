{{ superseded_versions('int_sales__rival_sales', key='transaction_id') }}
