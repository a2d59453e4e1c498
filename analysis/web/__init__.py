"""Analyses in the console and the REST API: runs, the result cache, forms and packs."""
