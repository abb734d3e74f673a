{{ config(partition_by='partition_date') }}

{{ current_versions('stg_sales__sales', 'int_sales__rival_sales', key='transaction_id') }}
