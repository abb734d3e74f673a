{{ batch_ledger('sales', feeds=['sales', 'refunds', 'products', 'customers']) }}
