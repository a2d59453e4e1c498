"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0003_postgresql_columns, because SQLite checks every
foreign key in the database after each migration.
"""

from django.db.migrations import AlterField

from foundation.db import fields

CHANGES = [
    AlterField("apitoken", "name", fields.TextField()),
    AlterField("formreceipt", "location", fields.TextField(blank=True)),
]
