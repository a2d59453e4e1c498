"""Looks at the database that work on either kind."""

from django.db import connection

from foundation.db.sql import run_sql


def everything_stored():
    """Every row of every table, as text."""
    tables = connection.introspection.table_names()
    return repr([run_sql(f'SELECT * FROM "{table}"') for table in tables])
