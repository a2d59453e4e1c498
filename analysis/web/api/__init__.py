"""Analyses, uploaded tables and replication packs in the REST API."""
