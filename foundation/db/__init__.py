"""Transactions and plain SQL, on SQLite and on PostgreSQL."""
