"""The reference client: account data and sync for one device, with its state in SQLite."""
