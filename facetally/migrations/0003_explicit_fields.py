"""SQLite ignores these changes. facetally.0004_postgresql_columns applies them to PostgreSQL."""

from django.db import migrations
from django.db.migrations import AlterField

from foundation.db import fields
from foundation.migrations import StateOnly

CHANGES = [
    AlterField("apitoken", "name", fields.TextField()),
    AlterField("formreceipt", "location", fields.TextField(blank=True)),
]


class Migration(migrations.Migration):
    dependencies = [("facetally", "0002_form_receipts")]
    operations = [StateOnly(state_operations=CHANGES)]
