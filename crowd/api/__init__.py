"""Studies, their people and their tables in the REST API."""
