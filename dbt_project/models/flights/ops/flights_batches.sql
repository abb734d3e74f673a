{{ batch_ledger('flights', feeds=['flights']) }}
