"""Accounts, jobs, tables, image decoding and model files: what every other app stands on."""
