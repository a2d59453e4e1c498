"""Everything that an installation can export."""

from datetime import datetime

from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.tables import catalog

PYTHON_TYPES = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "datetime": datetime,
}


def every_table():
    """By "NAME/TABLE", with recruiter ids."""
    for model in (Study, Collection, Audit):
        for owner in model.objects.order_by("pk"):
            for name, spec in catalog.list_tables(owner).items():
                with_ids = "recruiter_id" in spec(owner).columns
                yield f"{owner.name}/{name}", catalog.get_table(owner, name, recruiter_ids=with_ids)


def every_export():
    return {
        name: [list(table.columns), *(list(row.values()) for row in checked_records(table))]
        for name, table in every_table()
    }


def checked_records(table):
    """Its rows as dictionaries, having checked that each column is described and has its type."""
    records = list(table.records())
    for name, column in table.columns.items():
        assert column.description, name
        for cell in (record[name] for record in records if record[name] is not None):
            assert isinstance(cell, PYTHON_TYPES[column.type]), (name, cell)
            assert isinstance(cell, bool) == (column.type == "boolean"), (name, cell)
    return records
